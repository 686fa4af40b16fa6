/** `tsx test/system/e2e/installed.ts PATH` fails unless the `oompa` at PATH takes an issue to a pull request. */
import assert from 'node:assert';
import { accessSync, constants } from 'node:fs';
import { resolve } from 'node:path';
import { startRehearsal } from '../../support/rehearsal.js';

const main = resolve(process.argv[2]);
accessSync(main, constants.X_OK);
const rehearsal = await startRehearsal({ main });
try {
  rehearsal.labelledIssue();
  const { code, output } = await rehearsal.run('--once', '--isolation', 'bubblewrap');
  const [pull] = rehearsal.repo.pulls;
  assert.equal(code, 0, output);
  assert.equal(pull?.read('a.txt'), 'two\n', output);
  console.log(`${main} opened pull request #${pull.number}: ${pull.title}`);
} finally {
  await rehearsal.close();
}
