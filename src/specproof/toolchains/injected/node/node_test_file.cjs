// Loaded into the process that node --test starts for each file.
'use strict';
const fs = require('fs');
const path = require('path');
const { Recorder } = require('./events.cjs');
const { SETTINGS } = require('./node_test.cjs');

if (process.env.NODE_TEST_CONTEXT && process.env[SETTINGS]) {
  const recorder = new Recorder(process.env[SETTINGS]);
  const file = path.resolve(process.argv[1]);
  delete process.env[SETTINGS];
  // Tells the reporter which file the next results are from.
  fs.writeSync(1, '\n');
  if (!recorder.wants(file)) process.exit(0);
  let hasEnded = process.execArgv.includes('--test-force-exit');
  process.once('beforeExit', () => {
    hasEnded = true;
  });
  // Node takes exit code 0 for a pass, even if tests were still to run.
  process.on('exit', (code) => {
    if (!hasEnded && !code) recorder.module(file, 'unfinished', 'the process exited before its tests had finished');
  });
}
