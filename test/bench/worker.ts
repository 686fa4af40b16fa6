/**
 * Measures the built worker against the stand-in GitHub. Build first, and use a quiet machine.
 *
 *   npm run bench                  # all of it
 *   npm run bench -- react idle
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism, loadavg } from 'node:os';
import { ISOLATION } from '../support/deployment.js';
import { misses, table, type Figure } from './worker/figures.js';
import { LATENCY_MS } from './worker/rig.js';
import { SCENARIOS } from './worker/scenarios.js';

const LIMIT_MS = 15 * 60_000;

const known = Object.keys(SCENARIOS);
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no scenario "${unknown}". Choose from: ${known.join(', ')}.`);
  process.exit(2);
}
const chosen = known.filter((name) => asked.length === 0 || asked.includes(name));
const results = new Map<string, Figure[]>();
const elapsed = () => `${Math.round(performance.now() / 1000)} s`;

async function runPart(name: string, index: number) {
  const script = new URL('worker/part.ts', import.meta.url);
  const child = fork(script, [name, String(index)], { timeout: LIMIT_MS });
  let figures: Figure[] = [];
  child.on('message', (message: Figure[]) => (figures = message));
  const [code] = await once(child, 'close');
  if (code !== 0) {
    console.error(`Part ${index + 1} of ${name} did not finish, so its figures are missing.`);
    process.exitCode = 1;
  }
  return figures;
}

async function run(name: string) {
  const parts = await Promise.all(SCENARIOS[name].parts.map((_, index) => runPart(name, index)));
  results.set(name, parts.flat());
  console.log(`${name} ended at ${elapsed()}, with a load of ${loadavg()[0].toFixed(1)}`);
}

console.log(
  `Node ${process.version}, ${availableParallelism()} cores, isolation: ${ISOLATION}, ${LATENCY_MS} ms added to each request`,
);
for (const name of chosen.filter((name) => SCENARIOS[name].alone)) await run(name);
await Promise.all(chosen.filter((name) => !SCENARIOS[name].alone).map(run));

const figures = chosen.flatMap((name) => results.get(name)!);
console.log(`\n${table(figures)}`);
if (figures.some(misses)) process.exitCode = 1;
