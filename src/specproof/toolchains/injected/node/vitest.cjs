// The command line that has vitest load vitest_reporter.mjs.
'use strict';
const path = require('path');
const { claim } = require('./events.cjs');

exports.adopt = () => {
  const recorder = claim('vitest');
  if (/^(watch|dev)$/.test(process.argv[2])) process.argv[2] = 'run';
  recorder.namesReporters = process.argv.some((arg) => /^--reporter(=|$)/.test(arg));
  const end = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length;
  process.argv.splice(end, 0, '--run', `--reporter=${path.join(__dirname, 'vitest_reporter.mjs')}`);
};
