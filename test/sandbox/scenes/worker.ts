// A worker that runs one shell script in one job, for a test to kill.
import { openIsolation } from '../../../src/jobs/local/isolation.js';
import { openJob } from '../host.js';

const { options, script } = JSON.parse(process.argv[2]);
const job = await openJob(await openIsolation(options), options, 'one');
await job.sh(script);
