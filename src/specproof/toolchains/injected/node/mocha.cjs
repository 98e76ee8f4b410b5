// Loaded by mocha's `--require`. Mocha takes one reporter, which stays the user's, so this listens to the run itself.
'use strict';
const path = require('path');
const { VARIABLE, claim, explain } = require('./events.cjs');

const lines = new WeakMap();

function keepFiles(root, isKept) {
  root.suites = root.suites.filter((suite) => isKept(suite.file));
  root.tests = root.tests.filter((test) => isKept(test.file));
}

function* suitesIn(suite) {
  yield suite;
  for (const inner of suite.suites) yield* suitesIn(inner);
}

// Mocha has cut the folder off each path in the stack.
function explainFailure(error) {
  const { kind, text } = explain(error);
  return { kind, text: text.replace(/^( +at (?:[^(\n]*\()?)(?:file:\/\/)?(?!node:|\/)([^:(\n]+:\d)/gm, (_, at, place) => at + path.resolve(place)) };
}

function listen(recorder, runner, partial) {
  const results = new Map();
  const brokenHooks = new Map();
  // A retry is a copy of its test.
  const original = (test) => (test.retriedTest && test.retriedTest()) || test;
  const note = (test, fields) => results.set(original(test), { ...results.get(original(test)), ...fields });
  const tests = [...suitesIn(runner.suite)].flatMap((suite) => suite.tests);
  let failsOutside = false;
  runner.on('pass', (test) => note(test, { verdict: 'passed', ...results.get(original(test)) }));
  runner.on('pending', (test) => note(test, { verdict: 'skipped' }));
  runner.on('retry', (test) => note(test, { retried: true }));
  runner.on('fail', (runnable, error) => {
    if (runnable.type === 'test') return note(runnable, { verdict: 'failed', ...explainFailure(error) });
    brokenHooks.set(runnable.parent, error);
    if (runnable.file) recorder.module(path.resolve(runnable.file), 'failed', error);
    else failsOutside = true;
  });
  runner.once('end', () => {
    const files = new Map();
    for (const test of tests) {
      let suite = test.parent;
      while (suite && !brokenHooks.has(suite)) suite = suite.parent;
      const unrun = !test.isPending() && suite ? { verdict: 'unloadable', ...explainFailure(brokenHooks.get(suite)) } : { verdict: 'skipped' };
      const result = results.get(test);
      const file = path.resolve(test.file || '');
      if (!files.has(file)) files.set(file, []);
      files.get(file).push({ titles: test.titlePath(), defined_in: file, line: lines.get(test) || 0, ...(result && result.verdict ? result : unrun) });
    }
    for (const [file, group] of files) recorder.group(file, group);
    // An error that a finished test throws late makes mocha give up on the rest.
    recorder.finish({ partial, fails_outside_tests: failsOutside, trouble: runner._abort ? 'incomplete' : '' });
  });
}

function noteLines({ prototype }) {
  const { addTest } = prototype;
  prototype.addTest = function (test) {
    const frame = String(new Error().stack).split('\n').find((line) => line.includes(`${path.basename(test.file || '')}:`));
    lines.set(test, frame ? Number((/:(\d+):\d+\)?$/.exec(frame) || [])[1]) || 0 : 0);
    return addTest.call(this, test);
  };
}

// With no test file, mocha says so and exits without a run.
function noteNoFiles(recorder) {
  const { error } = console;
  console.error = (...args) => {
    if (typeof args[0] === 'string' && args[0].includes('No test files found')) recorder.emit('finished', {});
    error(...args);
  };
  return () => Object.assign(console, { error });
}

function adopt({ prototype, Suite }) {
  const recorder = claim('mocha');
  const foundFiles = noteNoFiles(recorder);
  noteLines(Suite);
  const { loadFilesAsync, run } = prototype;
  // One file that does not load would otherwise end the run.
  prototype.loadFilesAsync = async function (...args) {
    const { files } = this;
    foundFiles();
    for (const file of files) {
      this.files = [file];
      try {
        await loadFilesAsync.apply(this, args);
      } catch (error) {
        console.error(error);
        keepFiles(this.suite, (other) => path.resolve(other || '') !== path.resolve(file));
        if (recorder.wants(file)) recorder.module(path.resolve(file), 'unloadable', error);
      }
    }
    this.files = files;
  };
  prototype.run = function (...args) {
    Object.assign(prototype, { loadFilesAsync, run });
    // Every file is loaded even so, since any of them may hold root hooks.
    const partial = Boolean(recorder.only) && !this.suite.hasOnly() && !this.options.delay;
    if (partial) keepFiles(this.suite, (file) => !file || recorder.wants(file));
    const runner = run.apply(this, args);
    runner.once('start', () => {
      for (const suite of suitesIn(runner.suite)) suite.bail(false);
      listen(recorder, runner, partial);
    });
    return runner;
  };
}

const main = Object.keys(require.cache).find((file) => /[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/.test(file));
if (main && process.env[VARIABLE]) adopt(require(main));
