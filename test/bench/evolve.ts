/** Times `evolve -n 1 --challengers 7` with a stub agent that takes 1 s a call. Build first. */
import { execFileSync } from 'node:child_process';
import { loadavg } from 'node:os';
import { fileURLToPath } from 'node:url';
import { eventsIn } from '../system/cli/terminal.js';
import { project } from '../refine/project.js';
import { stubClaude } from '../support/stub-claude.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const RUNS = 5;
const TARGET_SECONDS = 7;

async function measure() {
  const { root, path, env } = project();
  const bin = await stubClaude(root, {
    delayMs: 1000,
    shell: 'echo $$ >> work.txt',
    answer: { subject: 'Do the work asked for', body: '' },
    cases: [{ when: 'You are judging', delayMs: 1000, answer: { worse: 'A', reason: 'Longer.' } }],
  });
  const args = ['evolve', 'Work', '-n', '1', '--challengers', '7', '--json', '--claude-bin', bin];
  const began = performance.now();
  const stdout = execFileSync(process.execPath, [MAIN, ...args], { cwd: path, env }).toString();
  const seconds = (performance.now() - began) / 1000;
  const calls = eventsIn(stdout).filter(({ ending }) => ending === 'finished');
  const judging = calls.filter(({ actor }) => actor.includes(' vs ')).length;
  return { seconds, writing: calls.length - judging, judging };
}

const runs = [];
for (let run = 0; run < RUNS; run++) runs.push(await measure());
runs.sort((a, b) => a.seconds - b.seconds);
const { seconds, writing, judging } = runs[Math.floor(RUNS / 2)];

console.log(`runs: ${runs.map((run) => run.seconds.toFixed(2)).join(', ')} s`);
console.log(`median: ${seconds.toFixed(2)} s (target: at most ${TARGET_SECONDS} s)`);
console.log(`calls: ${writing + judging} (${writing} writing, ${judging} judging)`);
console.log(`load average: ${loadavg()[0].toFixed(1)}`);
if (seconds > TARGET_SECONDS) process.exitCode = 1;
