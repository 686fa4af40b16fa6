// Runs each script in a job, on a host whose .env names a company's proxy and CA.
import { openSandbox } from '../../../../src/cli/agent-host.js';
import { readHostSettings } from '../../../../src/config/host.js';
import { inJob, writeFile } from '../../../sandbox/host.js';
import { tempDirectory } from '../../../support/temp.js';
import { COMPANY_PROXY, proxied, startStandIns } from './stand-ins.js';

const { mode, network, overTls, site, scripts } = JSON.parse(process.argv[2]);
const certificate = await startStandIns(site);
const proxy = overTls ? `https://${COMPANY_PROXY}:3129` : `http://${COMPANY_PROXY}:3128`;
const home = tempDirectory();
const lines = [
  `HTTP_PROXY=${proxy}`,
  `HTTPS_PROXY=${proxy}`,
  'NO_PROXY=other.test,private.test',
  `NODE_EXTRA_CA_CERTS=${certificate}`,
];
writeFile(`${home}/.env`, lines.join('\n'), 0o600);
const env = { OOMPA_ISOLATION: mode, OOMPA_AGENT_NETWORK: network };
const { settings } = readHostSettings({ flags: {}, env, cwd: home, home });

const executor = await openSandbox(settings, [], []);
const seen = {};
for (const [name, script] of Object.entries<string>(scripts)) {
  const limited = name === 'limited' ? { allowed: () => ['public.test'] } : undefined;
  const printed = (await inJob(executor, { network: limited }, script)).trim();
  seen[name] = { printed, proxied: [...new Set(proxied.splice(0))] };
}
await executor.close();
console.log(JSON.stringify(seen));
process.exit();
