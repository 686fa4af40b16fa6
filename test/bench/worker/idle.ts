import { setTimeout as sleep } from 'node:timers/promises';
import { seedPulls } from '../../support/github/index.js';
import type { Figure } from './figures.js';
import { labelIssue, startRig } from './rig.js';

const WINDOW_MS = 120_000;
const PEER = { 50: '551', 100: '1,101' };

/** Two minutes in which nothing happens, and then the memory before and after a piece of work. */
export async function idle(pulls: 50 | 100): Promise<Figure[]> {
  const rig = await startRig((github) => seedPulls(github.addRepository('acme/widgets'), pulls));
  const from = Date.now();
  await sleep(WINDOW_MS);
  const requests = rig.since(from);
  const charged = requests.filter(({ kind, charged }) => kind === 'rest' && charged);
  const routes = [...new Set(requests.map(({ route }) => route))].map(
    (route) => `${requests.filter((request) => request.route === route).length} ${route}`,
  );
  const resting = rig.memory();

  (await rig.pullFor(labelIssue(rig.github.repositories[0]))).comment('maintainer', 'Add a test.');
  await sleep(WINDOW_MS / 2);
  const rested = rig.memory();
  await rig.close();

  const memory = { unit: 'MB', atMost: 120 };
  return [
    {
      what: `Requests in two idle minutes, ${pulls} pull requests`,
      ...{ value: requests.length, unit: '', atMost: 20, peer: PEER[pulls] },
      note: routes.join(', '),
    },
    {
      what: '  charged to the REST limit',
      ...{ value: charged.length, unit: '', atMost: 0, peer: pulls === 100 ? 'about half' : '' },
    },
    { what: '  memory', value: resting, ...memory, peer: '14 MB' },
    { what: '  memory a minute after an issue and its feedback', value: rested, ...memory },
  ];
}
