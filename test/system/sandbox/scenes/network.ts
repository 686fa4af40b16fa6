// Runs each script in a job of its own among the stand-ins, and prints how it went.
import { execFileSync } from 'node:child_process';
import { openLocalExecutor } from '../../../../src/jobs/local/executor.js';
import { openJob, workerOptions } from '../../../sandbox/host.js';
import { lookedUp, MODEL_PORT, startStandIns } from './stand-ins.js';

const { mode, network, site, scripts } = JSON.parse(process.argv[2]);
const certificate = await startStandIns(site);
const trust = [
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'NODE_EXTRA_CA_CERTS',
  'PIP_CERT',
  'SSL_CERT_FILE',
];
const options = workerOptions(mode, {
  network,
  hostPorts: [MODEL_PORT],
  readOnly: [certificate],
  env: Object.fromEntries(trust.map((name) => [name, certificate])),
});

const executor = await openLocalExecutor(options);
const seen = {};
const refused = new Set();
const limited = { allowed: () => ['public.test'], onRefused: (host) => refused.add(host) };
// It holds the first port for a proxy, and may reach any public host.
await openJob(executor, { workspace: 'neighbour' });
for (const [name, script] of Object.entries<string>(scripts)) {
  // The name says what kind of job it is: `npmFill` fills the cache, and `modelCheck` is a check.
  const workspace = /(Fill|Check)$/.test(name) ? undefined : `job-${Object.keys(seen).length}`;
  const job = await openJob(executor, {
    workspace,
    fillsCache: name.endsWith('Fill'),
    network: name.startsWith('limited') ? limited : undefined,
  });
  const enough = new AbortController();
  let output = '';
  const onStdout = (chunk) => (output += chunk).includes('first words') && enough.abort();
  await job.sh(`exec 2>&1; ${script}`, {
    timeoutMs: 60_000,
    signal: enough.signal,
    onStdout,
  });
  await job.close();
  seen[name] = output.trim();
}
await executor.close();
const rulesLeft = mode === 'user' ? execFileSync('nft', ['list', 'ruleset']).toString() : '';
console.log(JSON.stringify({ ...seen, rulesLeft, refused: [...refused], lookedUp: [...lookedUp] }));
process.exit();
