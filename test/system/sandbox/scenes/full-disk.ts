// Fills a small disk of its own, and prints how starting a job and discarding a workspace went.
import { execFileSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { openLocalExecutor } from '../../../../src/jobs/local/executor.js';
import { inJob, openJob } from '../../../sandbox/host.js';

if (Object.keys(networkInterfaces()).length > 0) throw new Error('Run this in a new namespace.');
const options = JSON.parse(process.argv[2]);
execFileSync('mount', ['-t', 'tmpfs', '-o', 'nr_inodes=200,mode=755', 'none', options.directory]);
const executor = await openLocalExecutor(options);
const greedy = await openJob(executor, { workspace: '1-1' });
await greedy.sh('mkdir $(seq 200)');
const { diskFull } = await openJob(executor).catch((error) => error);
await greedy.close();
await executor.discard('1-1');
console.log(JSON.stringify({ diskFull, afterwards: await inJob(executor, {}, 'echo room') }));
await executor.close();
