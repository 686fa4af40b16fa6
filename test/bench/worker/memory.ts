import { seedPulls } from '../../support/github/index.js';
import { median, type Figure } from './figures.js';
import { labelIssue, POLL_START, startRig } from './rig.js';

const POLLS = 1000;
const POLLS_AFTER_WORK = 100;
/** Garbage collection alone moves it by a few megabytes. */
const FLAT_MB = 5;

/** Resident memory over polls that follow each other with no pause, with 50 pull requests. */
export async function memory(): Promise<Figure[]> {
  const env = { OOMPA_POLL_INTERVAL: '100ms' };
  const rig = await startRig(
    (github) => {
      github.settings.hourlyLimit = 1_000_000;
      seedPulls(github.addRepository('acme/widgets'), 50);
    },
    { env },
  );
  const byPoll: number[] = [];
  rig.github.intercept(({ route }) => void (route === POLL_START && byPoll.push(rig.memory())));
  const pollUntil = async (count: number) => {
    await rig.wait(() => byPoll.length >= count, `poll ${count}`, 5 * 60_000);
    return median(byPoll.slice(count - 20, count));
  };
  const trend = [];
  for (let count = 100; count <= POLLS; count += 100) trend.push(await pollUntil(count));
  await rig.pullFor(labelIssue(rig.github.repositories[0]));
  const afterWork = await pollUntil(byPoll.length + POLLS_AFTER_WORK);
  await rig.close();

  const growth = median(trend.slice(-3)) - median(trend.slice(2, 5));
  const target = { unit: 'MB', atMost: 120 };
  return [
    {
      ...{ what: `Memory after ${POLLS} polls`, value: trend.at(-1), ...target, peer: '14 MB' },
      note: `at each 100 polls: ${trend.map(Math.round).join(', ')}`,
    },
    { what: '  highest on the way', value: Math.max(...trend), ...target },
    { what: '  growth from polls 300-500 to 800-1000', value: growth, unit: 'MB', atMost: FLAT_MB },
    { what: `  after an issue and ${POLLS_AFTER_WORK} polls more`, value: afterWork, ...target },
  ];
}
