// A reporter for vitest.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const { claimed, explain } = createRequire(import.meta.url)('./events.cjs');

// Naming a reporter on the command line replaces those of the configuration, so they are made again here.
async function configuredReporters(vitest) {
  const configured = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat();
  const entry = createRequire(process.argv[1]).resolve('vitest/package.json');
  const { exports } = createRequire(entry)(entry);
  const target = exports['./reporters'] ?? exports['./node'];
  const { ReportersMap } = await import(new URL(target.default ?? target.import, pathToFileURL(entry)).href);
  const made = (configured.length ? configured : ['default']).map(async (reporter) => {
    const [name, options = {}] = [reporter].flat();
    if (typeof name !== 'string') return name;
    const load = (id) => (vitest.import ? vitest.import(id) : vitest.runner.executeId(id));
    return new (ReportersMap[name] ?? (await load(name === 'html' ? '@vitest/ui/reporter' : name)).default)(options);
  });
  return Promise.all(made);
}

function* testsIn(suite, file, titles, broken) {
  for (const task of suite.tasks) {
    const { state, errors = [], retryCount } = task.result ?? {};
    if (task.tasks) {
      yield* testsIn(task, file, [...titles, task.name], broken ?? errors[0]);
      continue;
    }
    const isLeftOut = ['skip', 'todo'].includes(task.mode) || state === 'skip';
    // Vitest calls a test skipped when a `beforeAll` above it failed.
    const otherwise = broken ? 'unloadable' : isLeftOut ? 'skipped' : 'unfinished';
    const verdict = { pass: task.fails ? 'xfailed' : 'passed', fail: 'failed' }[state] ?? otherwise;
    yield {
      titles: [...titles, task.name],
      verdict,
      defined_in: file,
      line: task.location?.line ?? 0,
      retried: retryCount > 0,
      ...(['failed', 'unloadable'].includes(verdict) ? explain(errors[0] ?? broken) : {}),
    };
  }
}

const suiteErrors = (suite) => (suite.tasks ? [...(suite.result?.errors ?? []), ...suite.tasks.flatMap(suiteErrors)] : []);

export default class Reporter {
  partial = false;
  isOver = false;

  async onInit(vitest) {
    const recorder = claimed();
    for (const { config } of [vitest, ...vitest.projects]) {
      Object.assign(config, { bail: 0, passWithNoTests: true, allowOnly: true, includeTaskLocation: true });
      config.snapshotOptions.updateSnapshot = 'none';
    }
    const [finder, method] = vitest.specifications
      ? [vitest.specifications, 'getRelevantTestSpecifications']
      : [vitest, 'filterTestsBySource'];
    if (recorder.only && finder[method]) {
      const find = finder[method].bind(finder);
      finder[method] = async (...args) => (await find(...args)).filter((spec) => recorder.wants(spec.moduleId ?? spec[1]));
      this.partial = true;
    }
    // With no test file to run, older versions call no reporter.
    process.on('exit', (code) => this.isOver || this.hasFiles || code || recorder.emit('finished', { partial: this.partial }));
    if (recorder.namesReporters) return;
    const theirs = await configuredReporters(vitest);
    vitest.reporters.push(...theirs);
    await Promise.all(theirs.map((reporter) => reporter.onInit?.(vitest)));
  }

  onTestRunStart(specifications) {
    this.hasFiles = specifications.length > 0;
  }

  onPathsCollected(paths) {
    this.hasFiles = paths.length > 0;
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  // The hook of vitest 2 and earlier. Version 3 calls both.
  onFinished(files = [], errors = []) {
    if (this.isOver) return;
    this.isOver = true;
    const recorder = claimed();
    for (const file of files) {
      // A file of source that has tests inside is not a test file.
      const isSource = readFileSync(file.filepath, 'utf8').includes('import.meta.vitest');
      const tests = [...testsIn(file, isSource ? '' : file.filepath, [], file.result?.errors?.[0])];
      recorder.group(file.filepath, tests);
      const [error] = suiteErrors(file);
      if (error && !tests.some((test) => test.verdict === 'unloadable')) {
        recorder.module(file.filepath, tests.length ? 'failed' : 'unloadable', error);
      }
    }
    for (const error of errors.filter((error) => error.VITEST_TEST_PATH)) recorder.module(error.VITEST_TEST_PATH, 'failed', error);
    recorder.finish({ partial: this.partial, fails_outside_tests: errors.some((error) => !error.VITEST_TEST_PATH) });
  }
}
