import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { inProcessExecutor } from '../../src/jobs/local/in-process.js';
import { inJob, PATH } from '../sandbox/host.js';
import { tempDirectory } from '../support/temp.js';

test("at a terminal, a job keeps the person's variables, and a check leaves no files", async () => {
  const directory = tempDirectory();
  const executor = inProcessExecutor({ directory, env: { PATH, HOME: '/home/person' } });
  const printed = await inJob(executor, {}, 'touch file; echo $HOME$GOCACHE$TMPDIR; pwd');
  expect(printed).toContain(`/home/person\n${directory}/`);
  await executor.close();
  expect(readdirSync(directory, { recursive: true })).toEqual(['checks']);
});
