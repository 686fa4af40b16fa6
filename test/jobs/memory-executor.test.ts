import { describe, expect, test } from '@jest/globals';
import { JobLost } from '../../src/jobs/executor.js';
import { inJob, openJob } from '../sandbox/host.js';
import { memoryExecutor } from '../support/memory-executor.js';
import { tempDirectory } from '../support/temp.js';
import { executorContract } from './contract.js';

describe('the executor in memory', () => executorContract(memoryExecutor));

test('it loses one job when told to, and has as much room as it is given', async () => {
  const executor = memoryExecutor(tempDirectory());
  executor.loseNext(/echo lost/, { diskFull: true });
  const job = await openJob(executor);
  expect((await job.sh('true')).exitCode).toBe(0);
  await expect(job.sh('echo lost')).rejects.toMatchObject({ diskFull: true });
  await expect(job.sh('true')).rejects.toThrow(JobLost);
  expect(await inJob(executor, {}, 'echo lost')).toBe('lost\n');
  executor.free = 5;
  expect(await executor.freeBytes()).toBe(5);
  await executor.close();
});
