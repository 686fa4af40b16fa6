/** `tsx test/system/e2e/installed.ts PATH` fails unless the `oompa` at PATH takes an issue through review to its merge. */
import assert from 'node:assert';
import { accessSync, constants } from 'node:fs';
import { resolve } from 'node:path';
import { startRehearsal } from '../../support/rehearsal.js';

const files = { 'a.txt': 'one\n', '.github/oompa.yml': 'verify: [test -s a.txt]\n' };
const main = resolve(process.argv[2]);
accessSync(main, constants.X_OK);
const rehearsal = await startRehearsal({ main, files });
try {
  const once = async () => {
    const { code, output } = await rehearsal.run('--once', '--isolation', 'bubblewrap');
    assert.equal(code, 0, output);
    return output;
  };
  const issue = rehearsal.labelledIssue();
  const opening = await once();
  const [pull] = rehearsal.repo.pulls;
  assert.equal(pull?.read('a.txt'), 'two\n', opening);
  assert.match(pull.body, /`test -s a.txt`: passed/);

  pull.review('maintainer', { comments: [{ path: 'a.txt', line: 1, body: 'Make it three.' }] });
  const answering = await once();
  assert.equal(pull.read('a.txt'), 'three\n', answering);
  assert.match(pull.threads[0].comments.at(-1).body, /Pushed in/);

  pull.merge();
  await once();
  assert.deepEqual([issue.state, rehearsal.items(), rehearsal.jobs()], ['closed', [], []]);
  console.log(`${main} took pull request #${pull.number} through review to its merge`);
} finally {
  await rehearsal.close();
}
