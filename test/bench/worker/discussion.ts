import { seedPulls, type Pull } from '../../support/github/index.js';
import type { Figure } from './figures.js';
import { graphqlPoints } from './limits.js';
import { startRig } from './rig.js';

const SIZES = [200, 2000];
const PER_ROUND = 20;
const WORDS = 'This could be **simpler**: see `widget.go` and [the guide](https://example.com).';

/** Mostly a stranger's, in every place. The maintainer's last word keeps the reads from being spaced. */
function addRound(pull: Pull, round: number) {
  const text = (n: number) => `${WORDS} (${round}.${n})`;
  const comments = Array.from({ length: PER_ROUND / 2 }, (_, n) => ({
    path: 'README.md',
    body: text(n),
  }));
  pull.review('stranger', { comments, sameSecond: true });
  for (let n = 0; n < PER_ROUND / 4; n++) {
    pull.threads[(round * 7 + n) % pull.threads.length].reply('stranger', text(n));
    if (n > 0) pull.comment('stranger', text(n), { sameSecond: true });
  }
  return pull.comment('maintainer', `> ${text(0)}\n\nThanks!`);
}

/** What it costs to follow a pull request from no comments to `size`, a round at a time. */
async function follow(size: number) {
  const rig = await startRig((github) => seedPulls(github.addRepository('acme/widgets'), 1)[0], {
    env: { OOMPA_WATCH_INTERVAL: '400ms', OOMPA_POLL_INTERVAL: '1h' },
  });
  const seen = () => rig.items()[0].seen?.fingerprint;
  const [from, cpu] = [rig.github.requests.length, rig.cpuSeconds()];
  for (let round = 0; round < size / PER_ROUND; round++) {
    const before = seen();
    addRound(rig.seeded, round);
    await rig.wait(() => seen() !== before, 'the read');
  }
  const cost = {
    points: graphqlPoints(rig.github.requests.slice(from)),
    seconds: rig.cpuSeconds() - cpu,
  };
  const { waiting } = rig.items()[0];
  await rig.close();
  if (waiting !== 'it waits for review') throw new Error(`It did not read it all: ${waiting}`);
  return cost;
}

/** Ten times the comments must cost at most twelve times as much. */
export async function discussion(): Promise<Figure[]> {
  const [small, large] = [await follow(SIZES[0]), await follow(SIZES[1])];
  const figure = (what: string, key: keyof typeof small) => ({
    what: `${what}, ${SIZES[1]} comments against ${SIZES[0]}`,
    ...{ value: large[key] / small[key], unit: 'times', atMost: 12 },
    note: `${Number(large[key].toFixed(2))} against ${Number(small[key].toFixed(2))} ${key}`,
  });
  return [figure('GraphQL points', 'points'), figure("The worker's CPU time", 'seconds')];
}
