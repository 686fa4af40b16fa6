import { setTimeout as sleep } from 'node:timers/promises';
import { agentStartedAt, ENDLESS } from '../../support/deployment.js';
import { seeded } from '../../support/random.js';
import { seedPulls, type Pull } from '../../support/github/index.js';
import { median, spread, type Figure } from './figures.js';
import { labelIssue, startRig, WATCH, type Rig } from './rig.js';
import { sourceFiles } from './sources.js';

const SAMPLES = 20;
const WATCH_INTERVAL_MS = 10_000;
const MEDIAN = { unit: 's', atMost: 7, peer: 'half its 2 min interval' };

const startWithPulls = () =>
  startRig((github) =>
    seedPulls(github.addRepository('acme/widgets', { files: sourceFiles(900) }), SAMPLES),
  );

export async function labelToAgent(): Promise<Figure[]> {
  const rig = await startWithPulls();
  const seconds = await sample(rig, async () =>
    agentStart(rig, await rig.pullFor(labelIssue(rig.github.repositories[0]))),
  );
  await rig.close();
  const what = 'Label to agent start, median';
  return [{ what, value: median(seconds), ...MEDIAN, note: spread(seconds) }];
}

/** The slower case, in which the pull request has no worktree yet. */
export async function commentToAgent(): Promise<Figure[]> {
  const rig = await startWithPulls();
  const seconds = await sample(rig, (index) => {
    rig.seeded[index].comment('maintainer', 'Add a test.');
    return agentStart(rig, rig.seeded[index]);
  });
  await rig.close();
  const what = 'Comment to agent start, median';
  return [{ what, value: median(seconds), ...MEDIAN, note: spread(seconds) }];
}

export async function acknowledgement(): Promise<Figure[]> {
  const rig = await startWithPulls();
  const agentIsBusy = () => rig.processes().some(({ command }) => command === 'sleep 3600');
  labelIssue(rig.github.repositories[0], ENDLESS);
  while (!agentIsBusy()) await sleep(500);
  const seconds = await sample(rig, async (index) => {
    const comment = rig.seeded[index].comment('maintainer', 'Add a test.');
    await rig.wait(() => comment.reactions.length > 0, 'a reaction');
    return Date.now();
  });
  if (!agentIsBusy()) throw new Error('The agent did not stay busy');
  await rig.close();
  return [
    {
      what: 'Comment acknowledged while the agent is busy, slowest',
      ...{ value: Math.max(...seconds), unit: 's', atMost: 12, peer: 'not until that run ends' },
      note: `${spread(seconds)}, median ${median(seconds).toFixed(2)}`,
    },
  ];
}

/**
 * Acts once in each watch interval, so that no sample queues behind another. Each falls at random
 * in a slice of the interval that is its own, so that luck cannot move the median far.
 */
async function sample(rig: Rig, act: (index: number) => Promise<number>) {
  const chance = seeded('phases');
  const slices = chance.shuffled([...Array(SAMPLES).keys()]);
  const from = Date.now();
  const watch = await rig.wait(() => rig.since(from).find(({ route }) => route === WATCH), WATCH);
  return Promise.all(
    slices.map(async (slice, index) => {
      const phase = (slice + chance.next()) / SAMPLES;
      await sleep(watch.at + (index + phase) * WATCH_INTERVAL_MS - Date.now());
      const actedAt = Date.now();
      return ((await act(index)) - actedAt) / 1000;
    }),
  );
}

const agentStart = (rig: Rig, pull: Pull) =>
  rig.wait(() => agentStartedAt(pull), "the agent's commit");
