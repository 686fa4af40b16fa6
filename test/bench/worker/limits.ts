/** What a list of requests takes of each limit in GitHub's "Rate limits for the REST API". */
import type { LoggedRequest } from '../../support/github/index.js';

const MINUTE_MS = 60_000;

export const restCharged = (requests: LoggedRequest[]) =>
  requests.filter(({ kind, charged }) => kind === 'rest' && charged).length;

export const graphqlPoints = (requests: LoggedRequest[]) =>
  sum(requests.map(({ points }) => points));

export const creations = (requests: LoggedRequest[]) =>
  requests.filter(({ writes, route }) => writes && !route.includes('access_tokens'));

/** The secondary limits, at their worst moment. A 304 is taken to count, as nothing exempts it. */
export function secondaryUse(requests: LoggedRequest[]) {
  const ofKind = (wanted: string) => requests.filter(({ kind }) => kind === wanted);
  const rest = ofKind('rest');
  const endpoints = [...new Set(rest.map(({ route }) => route))].map((endpoint) =>
    busiestMinute(rest.filter(({ route }) => route === endpoint)),
  );
  const atOnce = requests.map(
    ({ at }) =>
      requests.filter((other) => other.at <= at && at < other.at + other.durationMs).length,
  );
  return [
    { what: 'REST points a minute, busiest endpoint', used: Math.max(...endpoints), limit: 900 },
    { what: 'GraphQL points a minute', used: busiestMinute(ofKind('graphql')), limit: 2000 },
    { what: 'content made a minute', used: busiestMinute(creations(requests), 1), limit: 80 },
    { what: 'requests at once', used: Math.max(...atOnce), limit: 100 },
  ];
}

function busiestMinute(requests: LoggedRequest[], pointsPerWrite = 5) {
  const minutes = requests.map((first) =>
    sum(
      requests
        .filter(({ at }) => at >= first.at && at < first.at + MINUTE_MS)
        .map(({ writes }) => (writes ? pointsPerWrite : 1)),
    ),
  );
  return Math.max(0, ...minutes);
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
