// Every node process of a test command loads this. It recognises a runner and has it report, and leaves the rest alone.
'use strict';
const fs = require('fs');
const Module = require('module');
const { VARIABLE } = require('./events.cjs');

function program() {
  try {
    return fs.realpathSync(process.argv[1]).replace(/\\/g, '/');
  } catch (error) {
    return '';
  }
}

// Jest has many front ends, such as react-scripts and nx, and all of them read its settings through this package.
function watchForJest() {
  const load = Module._load;
  Module._load = function (request, parent, ...rest) {
    const loaded = load.call(this, request, parent, ...rest);
    const isForRunning = request === 'jest-config' && /[\\/]core[\\/]build[\\/]/.test((parent && parent.filename) || '');
    return isForRunning && process.env[VARIABLE] ? require('./jest.cjs').adopt(loaded) : loaded;
  };
}

// A script such as `NODE_OPTIONS=--experimental-vm-modules jest` would drop this file.
function stayInScripts() {
  const { prototype } = require('child_process').ChildProcess;
  const { spawn } = prototype;
  const pieces = /'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(\bNODE_OPTIONS=)/g;
  prototype.spawn = function (options) {
    const script = (options.args || []).indexOf('-c') + 1;
    if (process.env[VARIABLE] && /sh$/.test(options.file) && script && /NODE_OPTIONS=/.test(options.args[script])) {
      const ours = JSON.parse(fs.readFileSync(process.env[VARIABLE], 'utf8')).added.NODE_OPTIONS;
      const quoted = `'${ours.replace(/'/g, "'\\''")}'`;
      options.args[script] = options.args[script].replace(pieces, (piece, sets) => (sets ? piece + quoted : piece));
    }
    return spawn.call(this, options);
  };
}

function withoutFlags(flags) {
  process.argv = process.argv.filter((arg, index) => index < 2 || !flags.test(arg));
}

function recognise() {
  const file = program();
  if (process.execArgv.includes('--test')) {
    require('./node_test.cjs').restart();
  } else if (/\/vitest\/vitest\.mjs$/.test(file)) {
    if (/^(bench|list|init|complete)$/.test(process.argv[2]) || process.argv.some((arg) => /^(-[hv]|--help|--version)$/.test(arg))) return;
    withoutFlags(/^(-w|--watch(=.*)?|--no-watch|--run|-u|--update(=.*)?|--ui)$/);
    require('./vitest.cjs').adopt();
  } else if (/\/mocha\/bin\/_?mocha(\.js)?$/.test(file)) {
    withoutFlags(/^(-[bpw]|--(bail|parallel|watch)(=.*)?)$/);
    const ours = [`--require=${require.resolve('./mocha.cjs')}`, '--no-bail', '--no-parallel', '--no-watch'];
    process.argv.splice(2, 0, ...ours);
  } else {
    watchForJest();
    stayInScripts();
  }
}

if (process.env[VARIABLE] && require('worker_threads').isMainThread) recognise();
