import { setTimeout as sleep } from 'node:timers/promises';
import { seedPulls, type LoggedRequest } from '../../support/github/index.js';
import type { Figure } from './figures.js';
import { creations, graphqlPoints, restCharged, secondaryUse } from './limits.js';
import { answeredAt, POLL_START, startRig } from './rig.js';

const REPOSITORIES = 100;
const PULLS_EACH = 10;
const WINDOW_MS = 120_000;
const WINDOWS_AN_HOUR = 30;
/** An installation with more repositories is given more. This is the least that any gets. */
const HOURLY = [
  { what: 'REST requests an hour', count: restCharged, limit: 5000 },
  { what: 'GraphQL points an hour', count: graphqlPoints, limit: 5000 },
  { what: 'content made an hour', count: (all) => creations(all).length, limit: 500 },
];

/**
 * One installation of 100 repositories: its first start, a poll interval at rest, and another in
 * which its token is replaced. An hour is reckoned as 29 of the one and 1 of the other.
 */
export async function fleet(): Promise<Figure[]> {
  const rig = await startRig((github) => {
    // So that going over a limit is measured, and not waited out.
    github.settings.hourlyLimit = 1_000_000;
    for (let index = 0; index < REPOSITORIES; index++) {
      seedPulls(github.addRepository(`acme/service-${index}`), PULLS_EACH);
    }
  });
  const window = async () => {
    const from = Date.now();
    await sleep(WINDOW_MS);
    return rig.since(from);
  };
  const start = rig.since(0);
  const steady = await window();
  rig.github.revokeTokens();
  const renewal = await window();
  const memory = rig.memory();
  await rig.close();

  const hour = [...Array(WINDOWS_AN_HOUR - 1).fill(steady), renewal].flat();
  const shares = (inAnHour: LoggedRequest[], timed: LoggedRequest[]) =>
    [
      ...HOURLY.map(({ count, ...rest }) => ({ ...rest, used: count(inAnHour) })),
      ...secondaryUse(timed),
    ].map(({ what, used, limit }) => ({
      what: `  ${what}: ${used} of ${limit}`,
      ...{ value: (100 * used) / limit, unit: '%', atMost: 25 },
    }));
  const size = `${REPOSITORIES} repositories, ${REPOSITORIES * PULLS_EACH} pull requests`;
  const readings = start.filter(({ route }) => route === 'Subject').length;
  const polls = pollSeconds([...steady, ...renewal]);
  return [
    {
      what: `${size}: slowest poll`,
      value: Math.max(...polls),
      unit: 's',
      atMost: 30,
      peer: 'not run',
    },
    ...shares(hour, [...steady, ...renewal]),
    { what: '  memory', value: memory, unit: 'MB' },
    {
      what: 'The same from a start with no state: time to read all',
      ...{ value: (answeredAt(start.at(-1)!) - rig.startedAt) / 1000, unit: 's' },
      note: `${start.length} requests, reading items ${readings} times; the hourly figures add a whole hour at rest to them`,
    },
    ...shares([...start, ...hour], [...start, ...steady]),
  ];
}

/** From a poll's first request to the answer to its last query. The watch makes no queries. */
function pollSeconds(requests: LoggedRequest[]) {
  const seconds = requests
    .filter(({ route }) => route === POLL_START)
    .flatMap((first) => {
      const last = requests.findLast(
        ({ kind, at }) => kind === 'graphql' && at > first.at && at < first.at + WINDOW_MS,
      );
      return last ? (answeredAt(last) - first.at) / 1000 : [];
    });
  if (seconds.length === 0) throw new Error('No poll was seen');
  return seconds;
}
