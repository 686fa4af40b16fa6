import { setTimeout as sleep } from 'node:timers/promises';
import { agentStartedAt } from '../../support/deployment.js';
import type { Repository } from '../../support/github/index.js';
import { median, rounded, spread, type Figure } from './figures.js';
import { answeredAt, labelIssue, startRig, WATCH, type Rig } from './rig.js';
import { sourceFiles } from './sources.js';

const AGENT_SECONDS = 5;
const SETUP_SECONDS = 2;
const CHECK_SECONDS = 8;
const CHECKED = `setup: [sleep ${SETUP_SECONDS}]\nverify: [sleep ${CHECK_SECONDS}]\n`;
/** All that may be on the path: setup, the agent, setup again and the checks. */
const CHECKED_SECONDS = 2 * SETUP_SECONDS + AGENT_SECONDS + CHECK_SECONDS;
const TARGET = { atMost: 1.5, peer: '1.1 s, tiny repository, no sandbox' };

/** From the answer that shows a label to the open pull request, less what the project itself takes. */
export async function ownTime(): Promise<Figure[]> {
  const [usual, large] = [sourceFiles(900), sourceFiles(5000)];
  const rig = await startRig(
    (github) => ({
      usual: ['a', 'b', 'c'].map((name) => github.addRepository(`acme/${name}`, { files: usual })),
      checked: ['d', 'e', 'f'].map((name) =>
        github.addRepository(`acme/${name}`, { files: { ...usual, '.github/oompa.yml': CHECKED } }),
      ),
      large: github.addRepository('acme/large', { files: large }),
    }),
    { agentSeconds: AGENT_SECONDS },
  );
  const measure = async (
    what: string,
    repos: Repository[],
    target = {},
    theirs = AGENT_SECONDS,
  ): Promise<Figure> => {
    const samples = [];
    for (const repo of repos) samples.push(await timeIssue(rig, repo));
    const seconds = samples.map(({ total }) => total - theirs);
    const before = rounded(median(samples.map(({ beforeAgent }) => beforeAgent)));
    const note = `${spread(seconds)}; ${before} s of it before the agent starts`;
    return { what: `Own time, ${what}`, value: median(seconds), unit: 's', note, ...target };
  };
  const { usual: repos, checked, large: big } = rig.seeded;
  const figures = [
    await measure(`${sizeOf(usual)}, first issue (clones)`, repos, TARGET),
    await measure(`${sizeOf(usual)}, later issues`, [...repos, ...repos].slice(1), TARGET),
    await measure(
      'with setup and checks, first issue (clones)',
      checked,
      { atMost: 2.5 },
      CHECKED_SECONDS,
    ),
    await measure('with setup and checks, later issues', checked, { atMost: 2.5 }, CHECKED_SECONDS),
    await measure(`${sizeOf(large)}, first issue (clones)`, [big]),
    await measure(`${sizeOf(large)}, later issues`, [big, big]),
  ];
  await rig.close();
  return figures;
}

async function timeIssue(rig: Rig, repo: Repository) {
  const labelledAt = Date.now();
  const pull = await rig.pullFor(labelIssue(repo));
  // The status comment is still to be edited, which is no part of this sample or of the next.
  await sleep(1200);
  const answers = rig.github.requests.filter((request) => answeredAt(request) >= labelledAt);
  const shown = answers.find(
    ({ route, path, status }) =>
      status === 200 && (route === 'Poll' || (route === WATCH && path.includes(repo.fullName))),
  )!;
  const opened = answers.find(({ route }) => route === 'POST /repos/{owner}/{repo}/pulls')!;
  return {
    total: (answeredAt(opened) - answeredAt(shown)) / 1000,
    beforeAgent: (agentStartedAt(pull)! - answeredAt(shown)) / 1000,
  };
}

function sizeOf(files: Record<string, string>) {
  const texts = Object.values(files);
  const bytes = texts.reduce((sum, text) => sum + text.length, 0);
  return `${texts.length} files of ${Math.round(bytes / 1e6)} MB`;
}
