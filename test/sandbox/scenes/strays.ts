// Leaves processes that shed their tag, so that only their uid gives them away, and counts them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openIsolation } from '../../../src/jobs/local/isolation.js';
import { until } from '../../support/until.js';
import { openJob, script, sleeper, workerOptions } from '../host.js';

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
const isolation = await openIsolation(options);
await until(() => ofKilledWorker.count() === 0);

const closed = await openJob(isolation, options, 'closed');
const open = await openJob(isolation, options, 'open');
await closed.sh(leave(ofClosedJob));
await open.sh(leave(ofOpenJob));
await until(() => ofClosedJob.count() && ofOpenJob.count());
await closed.sandbox.close();
await until(() => ofClosedJob.count() === 0);
await (await openIsolation(options)).close();
const counts = [ofKilledWorker, ofClosedJob, ofOpenJob].map((one) => one.count());
console.log(JSON.stringify(counts));
await isolation.close();
