// A worker that runs one shell script in one job, for a test to kill.
import { openLocalExecutor } from '../../../../src/jobs/local/executor.js';
import { openJob } from '../../../sandbox/host.js';

const { options, workspace, script } = JSON.parse(process.argv[2]);
const job = await openJob(await openLocalExecutor(options), { workspace });
await job.sh(script);
