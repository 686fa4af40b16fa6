/**
 * npm run simulate                          1,000 histories, on every core
 * npm run simulate -- --from 7 --count 1    one history
 * npm run simulate -- --sabotage            breaks safeguards in turn, to show that it can fail
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { playHistory } from './history.js';
import { sabotage } from './sabotage.js';

/** Each batch has a process of its own. */
const BATCH = 25;

const { values } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    count: { type: 'string', default: '1000' },
    // A history often waits for git or the disk, which leaves a core free.
    jobs: { type: 'string', default: `${availableParallelism() + 1}` },
    // Stops at the first history that breaks this promise, and overlooks the others.
    bail: { type: 'string' },
    sabotage: { type: 'boolean' },
  },
});
const [from, count] = [Number(values.from), Number(values.count)];

async function playHere() {
  let failed = 0;
  for (let seed = from; seed < from + count && !(values.bail && failed); seed++) {
    const { broken, log } = await playHistory(seed);
    if (!broken.some((promise) => promise.includes(values.bail ?? ''))) continue;
    failed++;
    const path = join(tmpdir(), `oompa-history-${seed}.log`);
    writeFileSync(path, log.join(''));
    console.log(
      `Seed ${seed}, whose log is ${path}, broke:\n${broken.map((promise) => `  ${promise}`).join('\n')}`,
    );
  }
  return failed;
}

async function playInBatches() {
  let [next, failed] = [from, 0];
  const lane = async () => {
    while (next < from + count) {
      const size = Math.min(BATCH, from + count - next);
      const child = fork(fileURLToPath(import.meta.url), [`--from=${next}`, `--count=${size}`]);
      next += size;
      const [code] = await once(child, 'exit');
      failed += code ?? size;
    }
  };
  await Promise.all(Array.from({ length: Number(values.jobs) }, lane));
  return failed;
}

if (values.sabotage) {
  process.exitCode = (await sabotage()) ? 0 : 1;
} else {
  const failed = count > BATCH && !values.bail ? await playInBatches() : await playHere();
  if (!process.send && !values.bail) console.log(`${count - failed} passed, ${failed} failed`);
  process.exitCode = Math.min(failed, BATCH);
}
