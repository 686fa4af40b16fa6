/**
 * Takes the built worker through many issues while requests fail and it is killed. Build first.
 *
 *   npm run soak -- --seed 7 --log /tmp/soak.log
 *
 * The seed fixes every throw of the dice. What a throw lands on also depends on timing.
 */
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import PQueue from 'p-queue';
import { deploy, ISOLATION } from '../support/deployment.js';
import { seeded } from '../support/random.js';
import { startGitHub } from '../support/github/index.js';
import { failRequests, Victim } from './havoc.js';
import { MILESTONES, Story } from './story.js';

const ISSUES = 30;
const ISSUES_AT_ONCE = 8;
const KILLS = 30;
const FAILING_SHARE = 0.1;
const LIMIT_MS = 20 * 60_000;
const TIDYING_MS = 90_000;

const { seed, log } = parseArgs({
  options: { seed: { type: 'string', default: '1' }, log: { type: 'string' } },
}).values;
const began = performance.now();
const seconds = () => Math.round((performance.now() - began) / 1000);

let deadline = began + LIMIT_MS;
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => (deadline = 0));

async function waitFor(condition: () => unknown) {
  while (!condition()) {
    if (performance.now() > deadline) throw new Error(`Gave up after ${seconds()} s`);
    await sleep(50);
  }
}

const github = await startGitHub();
const repo = github.addRepository('acme/widgets');
const deployment = await deploy(github, {
  agentSeconds: 0.5,
  // As a real agent might leave a server running.
  agentAlso: 'sleep 3600 >/dev/null 2>&1 &',
  env: {
    OOMPA_POLL_INTERVAL: '2s',
    OOMPA_WATCH_INTERVAL: '1s',
    OOMPA_MAX_AGENTS: '2',
    // A killed run is charged its whole budget.
    OOMPA_ISSUE_BUDGET: '200',
    OOMPA_DAILY_BUDGET: '1000',
  },
});
// At this pace, minutes hold as many polls as a day does.
github.settings.hourlyLimit = 1_000_000;
failRequests(github, FAILING_SHARE, seeded(`${seed} faults`));

const stories = Array.from({ length: ISSUES }, (_, n) => new Story(repo, seeded(`${seed} ${n}`)));
const progress = () => stories.reduce((sum, story) => sum + story.milestones, 0);
const merged = () => stories.filter((story) => story.merged).length;
const victim = new Victim(deployment, github, seeded(`${seed} kills`));

/** One kill for each equal share of the progress, so that they cover the work however fast it goes. */
async function killAllAlong() {
  for (let kill = 0; kill < KILLS; kill++) {
    await waitFor(() => progress() >= (kill / KILLS) * (ISSUES - 1) * MILESTONES);
    await victim.kill();
    const during = victim.kills.at(-1);
    console.log(`${seconds()} s: kill ${kill + 1} (last action: ${during}), ${merged()} merged`);
  }
}

console.log(`Seed ${seed}, isolation: ${ISOLATION}`);
const maintainers = new PQueue({ concurrency: ISSUES_AT_ONCE });
try {
  await Promise.all([
    maintainers.addAll(stories.map((story) => () => story.play(waitFor))),
    killAllAlong(),
  ]);
  deadline = Math.min(deadline, performance.now() + TIDYING_MS);
  await waitFor(() => deployment.items().length === 0);
} catch (error) {
  console.error((error as Error).message);
}

await victim.stop();
const processes = deployment.processes();
for (const { pid } of processes) process.kill(pid, 'SIGKILL');
if (log) writeFileSync(log, victim.log);

const faults = stories.map((story) => story.faults());
const counts = {
  'duplicate pull requests': faults.flatMap(({ pulls }) => pulls),
  'duplicate replies': faults.flatMap(({ replies }) => replies),
  'duplicate status comments': faults.flatMap(({ statuses }) => statuses),
  'feedback lost': faults.flatMap(({ lost }) => lost),
  'processes left behind': processes.map(({ command }) => command),
  'worktrees left behind': deployment.worktrees(),
  'items left in the state': deployment.items().map((it) => `#${it.number}: ${it.waiting}`),
  'exits that nobody asked for': victim.crashes,
  "breaches of GitHub's contract": github.violations.splice(0),
};
const failed = github.requests.filter(({ faulted }) => faulted);
const ofGit = failed.filter(({ kind }) => kind === 'git');
console.log(
  `\n${merged()} of ${ISSUES} issues merged in ${seconds()} s, with ${victim.kills.length} kills`,
);
console.log(
  `${failed.length} of ${github.requests.length} requests failed, ${ofGit.length} of them git's`,
);
for (const [name, cases] of Object.entries(counts)) {
  console.log([`${name}: ${cases.length}`, ...cases].join('\n  '));
}
await github.close();

const complete = merged() === ISSUES && victim.kills.length === KILLS;
process.exit(complete && Object.values(counts).flat().length === 0 ? 0 : 1);
