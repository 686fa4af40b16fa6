import { seedPulls } from '../../support/github/index.js';
import { runOompa } from '../../support/oompa.js';
import { median, spread, type Figure } from './figures.js';
import { startRig } from './rig.js';

const RUNS = 21;

/** From starting the process to its end, beside a worker that tracks 50 pull requests. */
export async function commands(): Promise<Figure[]> {
  const rig = await startRig((github) => seedPulls(github.addRepository('acme/widgets'), 50));
  const figures = [];
  for (const argument of ['--help', 'status']) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const began = performance.now();
      const { code, stderr } = await runOompa([argument], rig);
      times.push(performance.now() - began);
      if (code !== 0) throw new Error(`oompa ${argument} failed: ${stderr}`);
    }
    const what = `oompa ${argument}, median`;
    figures.push({ what, value: median(times), unit: 'ms', atMost: 200, note: spread(times) });
  }
  await rig.close();
  return figures;
}
