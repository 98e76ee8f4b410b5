// One JSON line for each test that passed, or that failed other than through its subtests.
export default async function* (events) {
  for await (const { type, data } of events) {
    const passed = type === 'test:pass' && !data.skip && !data.todo
    const failed = type === 'test:fail' && data.details.error.failureType !== 'subtestsFailed'
    if ((passed || failed) && data.file) {
      yield JSON.stringify({ passed, name: data.name, file: data.file, line: data.line }) + '\n'
    }
  }
}
