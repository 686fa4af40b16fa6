// Leaves processes that shed their tag, so that only their uid gives them away, and counts them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openLocalExecutor } from '../../../../src/jobs/local/executor.js';
import { until } from '../../../support/until.js';
import { openJob, script, sleeper, workerOptions } from '../../../sandbox/host.js';

const options = workerOptions('user');
const leave = ({ command }) =>
  `ulimit -S -m unlimited; setsid sh -c 'touch left; exec ${command}' >/dev/null 2>&1 &
   until rm left 2>/dev/null; do sleep 0.01; done`;
const [ofKilledWorker, ofClosedJob, ofOpenJob] = [sleeper(), sleeper(), sleeper()];

const [node, ...args] = script('worker', {
  options,
  script: `${leave(ofKilledWorker)}; sleep 999`,
});
const worker = spawn(node, args, { stdio: 'ignore' });
await until(ofKilledWorker.count);
worker.kill('SIGKILL');
await once(worker, 'exit');
const executor = await openLocalExecutor(options);
await until(() => ofKilledWorker.count() === 0);

const closed = await openJob(executor, { workspace: 'closed' });
const open = await openJob(executor, { workspace: 'open' });
await closed.sh(leave(ofClosedJob));
await open.sh(leave(ofOpenJob));
await until(() => ofClosedJob.count() && ofOpenJob.count());
await closed.close();
await until(() => ofClosedJob.count() === 0);
await (await openLocalExecutor(options)).close();
const counts = [ofKilledWorker, ofClosedJob, ofOpenJob].map((one) => one.count());
console.log(JSON.stringify(counts));
await executor.close();
