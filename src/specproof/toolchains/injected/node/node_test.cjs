// node --test: starts it again with a reporter added, and is that reporter.
'use strict';
const { spawnSync } = require('child_process');
const fs = require('fs');
const path = require('path');
const { pathToFileURL, fileURLToPath } = require('url');
const { Recorder, claim, explain } = require('./events.cjs');

const SETTINGS = 'SPECPROOF_NODE_TEST';
const absolute = (file) => (file.startsWith('file:') ? fileURLToPath(file) : path.resolve(file));

function resultOf({ skip, todo, details: { error } }, type) {
  if ([skip, todo].some((mark) => mark !== undefined && mark !== false)) return { verdict: 'skipped' };
  if (type === 'test:pass') return { verdict: 'passed' };
  const neverRan = ['cancelledByParent', 'hookFailed'].includes(error.failureType);
  return { verdict: neverRan ? 'unloadable' : 'failed', ...explain(error.cause || error) };
}

// A suite is a part of its tests' names. A test's subtests are its cases.
function* flatten(node, titles, subtests) {
  const [path, cases] = subtests ? [titles, [...subtests, node.name]] : [[...titles, node.name], node.isSuite ? null : []];
  if (!node.isSuite) yield { titles: path, case: cases.join('/'), ...node.result };
  for (const child of node.children) yield* flatten(child, path, cases);
}

async function* report(events) {
  const recorder = new Recorder(process.env[SETTINGS]);
  const files = new Map();
  const levels = [];
  let current;
  const about = (file) => files.get(file) || files.set(file, { tests: [], stderr: '' }).get(file);
  for await (const { type, data } of events) {
    // An event's `file` is where `test` was called, which may be a helper. Output names the file that is being run.
    if (type === 'test:stdout' && data.file) current = absolute(data.file);
    if (type === 'test:stderr' && data.file) {
      const file = about(absolute(data.file));
      file.stderr = (file.stderr + data.message).slice(-4000);
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const location = data.file ? absolute(data.file) : current;
    const { error } = data.details;
    const children = levels.splice(data.nesting + 1).flat();
    if (data.nesting === 0 && path.resolve(data.name) === location) {
      const { tests, stderr } = about(location);
      if (error) recorder.module(location, tests.length ? 'failed' : 'unloadable', crash(stderr) || error);
      continue;
    }
    const isSuite = data.details.type === 'suite';
    if (isSuite && error && error.failureType !== 'subtestsFailed') recorder.module(current || location, 'failed', error.cause || error);
    const result = { ...resultOf(data, type), defined_in: location, line: data.line || 0 };
    const node = { name: data.name, isSuite, result, children };
    if (data.nesting) (levels[data.nesting] = levels[data.nesting] || []).push(node);
    else for (const test of flatten(node, [], null)) about(current || location).tests.push(test);
  }
  for (const [file, { tests }] of files) recorder.group(file, tests);
  recorder.emit('finished', { partial: Boolean(recorder.only && current) });
  fs.writeFileSync(path.join(recorder.settings.events, `ended-${process.pid}`), recorder.sawFailure ? 'failed' : '');
}

// Node prints the line of source before the error itself.
function crash(stderr) {
  return stderr.slice(Math.max(0, stderr.search(/^\w*Error\b/m)));
}

report.restart = () => {
  const recorder = claim('node');
  const flags = process.execArgv.filter((flag) => !/^--(watch|test-update-snapshots)$/.test(flag));
  const given = `${flags.join(' ')} ${process.env.NODE_OPTIONS || ''}`;
  // Node wants a destination for each reporter once there are two.
  if (!/--test-reporter[= ]/.test(given)) flags.push('--test-reporter=spec');
  if (!/--test-reporter-destination[= ]/.test(given)) flags.push('--test-reporter-destination=stdout');
  flags.push(`--test-reporter=${pathToFileURL(__filename)}`, '--test-reporter-destination=stdout');
  const args = [`--require=${require.resolve('./node_test_file.cjs')}`, ...flags, ...process.argv.slice(1)];
  const env = { ...process.env, [SETTINGS]: recorder.settingsFile };
  const { status, pid } = spawnSync(process.execPath, args, { stdio: 'inherit', env });
  const ending = path.join(recorder.settings.events, `ended-${pid}`);
  const hasEnded = fs.existsSync(ending);
  // Node calls no reporter if the paths that it was given are not there.
  const paths = process.argv.slice(1);
  if (!hasEnded && status === 1 && paths.length && !paths.some(fs.existsSync)) recorder.emit('finished', {});
  // Failures are on file. Exiting 0 lets the command's later steps run, and show their own faults.
  process.exit(hasEnded && fs.readFileSync(ending).length ? 0 : status === null ? 1 : status);
};
report.SETTINGS = SETTINGS;

module.exports = report;
