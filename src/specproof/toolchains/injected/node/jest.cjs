// A reporter for jest, and the changes to its settings that add it.
'use strict';
const { claim, claimed, explain } = require('./events.cjs');

const VERDICTS = { passed: 'passed', failed: 'failed' };

class Reporter {
  onRunStart() {
    claimed().hasRun = true;
  }

  onTestResult(_, { testFilePath: file, testResults, testExecError, failureMessage }) {
    const tests = testResults.map((test) => ({
      titles: [...test.ancestorTitles, test.title],
      verdict: test.status === 'passed' && test.failing ? 'xfailed' : VERDICTS[test.status] || 'skipped',
      defined_in: file,
      line: test.location ? test.location.line : 0,
      retried: test.invocations > 1,
      ...(test.status === 'failed' ? explain(test.failureMessages.join('\n')) : {}),
    }));
    claimed().group(file, tests);
    if (testExecError && !/must contain at least one test/.test(testExecError.message)) {
      const error = testExecError.message ? testExecError : failureMessage;
      claimed().module(file, tests.length ? 'failed' : 'unloadable', error);
    }
  }

  onRunComplete(_, { wasInterrupted }) {
    claimed().finish({ partial: claimed().isNarrowed, trouble: wasInterrupted ? 'incomplete' : '' });
  }
}

function steered(recorder, { globalConfig, ...rest }) {
  recorder.isNarrowed = Boolean(recorder.only) && !globalConfig.filter && !globalConfig.skipFilter;
  const ours = {
    reporters: [...(globalConfig.reporters || [['default', {}]]), [__filename, {}]],
    bail: 0,
    updateSnapshot: 'none',
    passWithNoTests: true,
    ...(recorder.isNarrowed ? { filter: require.resolve('./jest_filter.cjs') } : {}),
  };
  // With no test file to run, jest calls no reporter.
  process.on('exit', (code) => {
    if (!recorder.hasRun && !code) recorder.emit('finished', { partial: recorder.isNarrowed });
  });
  return { ...rest, globalConfig: Object.freeze({ ...globalConfig, ...ours }) };
}

Reporter.adopt = (jestConfig) => ({
  ...jestConfig,
  readConfigs(argv, ...rest) {
    if (claimed()) return jestConfig.readConfigs(argv, ...rest);
    const recorder = claim('jest');
    const flags = { ci: true, watch: false, watchAll: false, onlyFailures: false, testLocationInResults: true };
    const read = jestConfig.readConfigs({ ...argv, ...flags }, ...rest);
    return read.then ? read.then((configs) => steered(recorder, configs)) : steered(recorder, read);
  },
});

module.exports = Reporter;
