// Writes the events that toolchains/events.py describes.
'use strict';
const fs = require('fs');
const path = require('path');

const VARIABLE = 'SPECPROOF_REPORTER';
const MAX_TEXT = 8000;
const stem = (file) => path.basename(file, path.extname(file));

class Recorder {
  constructor(settingsFile) {
    this.settingsFile = settingsFile;
    this.settings = JSON.parse(fs.readFileSync(settingsFile, 'utf8'));
    this.file = path.join(this.settings.events, `${Date.now()}-${process.pid}.jsonl`);
    // By name alone, since a runner may see `dist/a.test.js` where the change has `src/a.test.ts`.
    this.only = this.settings.only && new Set(this.settings.only.map(stem));
    this.sawFailure = false;
  }

  wants(file) {
    return !this.only || this.only.has(stem(file));
  }

  emit(event, fields) {
    fs.appendFileSync(this.file, `${JSON.stringify({ event, ...fields })}\n`);
  }

  group(file, tests) {
    if (tests.some((test) => ['failed', 'unloadable'].includes(test.verdict))) this.sawFailure = true;
    this.emit('group', { path: file, tests });
  }

  module(file, verdict, error) {
    this.sawFailure = true;
    this.emit('module', { path: file, verdict, ...explain(error) });
  }

  // Failures are on file. Exiting 0 lets the command's later steps run, and show their own faults.
  finish(fields) {
    this.emit('finished', fields);
    if (!this.sawFailure && !fields.partial) return;
    const emit = process.emit;
    process.emit = function (name, ...rest) {
      const heard = emit.call(this, name, ...rest);
      if (name === 'exit') process.exitCode = 0;
      return heard;
    };
  }
}

function explain(error) {
  const { name, message = '', stack = '' } = error && typeof error === 'object' ? error : { message: String(error) };
  const text = String(stack).includes(String(message).slice(0, 100)) ? String(stack) : `${message}\n${stack}`;
  const kind = name || (/^\w*(Error|Exception)\b/.exec(text.trim()) || ['Error'])[0];
  return { kind: String(kind), text: text.slice(0, MAX_TEXT) };
}

// Takes the run for this process. A runner that one of its tests starts is that test's own business.
function claim(runner) {
  const recorder = new Recorder(process.env[VARIABLE]);
  delete process.env[VARIABLE];
  for (const [name, text] of Object.entries(recorder.settings.added)) {
    const rest = (process.env[name] || '').split(text).join('');
    if (rest) process.env[name] = rest;
    else delete process.env[name];
  }
  recorder.emit('started', { runner });
  // A runner may load its reporter through a module system of its own, which would give it a second copy of this file.
  process[Symbol.for(VARIABLE)] = recorder;
  return recorder;
}

const claimed = () => process[Symbol.for(VARIABLE)];

module.exports = { VARIABLE, Recorder, claim, claimed, explain };
