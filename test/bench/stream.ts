/**
 * Times `oompa loop`, start-up included, on a stub that prints a long event stream, and reads its
 * peak memory. Its output is rendered as for a colour terminal of 100 columns. Build first.
 */
import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readFileSync, rmSync, statSync, writeSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { project, write } from '../refine/project.js';
import { stubClaude } from '../support/stub-claude.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const RUNS = 5;
const TARGET = { megabytes: 100, seconds: 1.3, memoryMb: 150 };

const PROBE = `Object.assign(process.stdout, { isTTY: true, columns: 100, rows: 40 });
process.on('exit', () => {
  require('node:fs').writeFileSync(process.env.PEAK, String(process.resourceUsage().maxRSS));
});`;

/** One turn: a paragraph, a tool call, and a result of so many lines. */
function turn(id: number, resultLines: number) {
  const line = (type: string, block: object) =>
    `${JSON.stringify({ type, session_id: 'bench', message: { content: [block] } })}\n`;
  const text = `Step ${id}: ${'the parser reads one line at a time — so check it. '.repeat(5)}`;
  const content = '\tconst value = parse("input", options); // a line of code\n'.repeat(
    resultLines,
  );
  return (
    line('assistant', { type: 'text', text }) +
    line('assistant', { type: 'tool_use', id: `t${id}`, name: 'Bash', input: { command: 'ls' } }) +
    line('user', { type: 'tool_result', tool_use_id: `t${id}`, content })
  );
}

async function measure(megabytes: number, resultLines: number) {
  const { root, path, env } = project();
  const [stream, screen, peak] = ['stream', 'screen', 'peak'].map((name) => join(root, name));
  const file = openSync(stream, 'w');
  let turns = 0;
  for (let size = 0; size < megabytes * 1e6;) size += writeSync(file, turn(turns++, resultLines));
  closeSync(file);
  write(root, { 'probe.cjs': PROBE });
  const stub = await stubClaude(root);
  write(root, { claude: `#!/bin/sh\ncat '${stream}'\nexec '${stub}' "$@"\n` });
  spawnSync('chmod', ['+x', join(root, 'claude')]);

  const args = ['-r', join(root, 'probe.cjs'), MAIN, 'loop', 'Go', '--claude-bin', '../claude'];
  const runs = Array.from({ length: RUNS }, () => {
    const output = openSync(screen, 'w');
    const began = performance.now();
    const { status } = spawnSync(process.execPath, args, {
      cwd: path,
      env: { ...env, PEAK: peak },
      stdio: ['ignore', output, 'inherit'],
    });
    const seconds = (performance.now() - began) / 1000;
    closeSync(output);
    if (status !== 0 || !readFileSync(screen).includes(`Step ${turns - 1}:`)) {
      throw new Error('The stream was not rendered to its end.');
    }
    return { seconds, memoryMb: (Number(readFileSync(peak, 'utf8')) * 1024) / 1e6 };
  });
  const renderedMb = Math.round(statSync(screen).size / 1e6);
  rmSync(root, { recursive: true });
  const seconds = runs.map((run) => run.seconds).sort((a, b) => a - b)[Math.floor(RUNS / 2)];
  const memoryMb = Math.round(Math.max(...runs.map((run) => run.memoryMb)));
  const events = 3 * turns;
  return { megabytes, events, renderedMb, seconds: Number(seconds.toFixed(2)), memoryMb };
}

const rows = [
  await measure(100, 20),
  await measure(100, 200),
  await measure(400, 200),
  await measure(1000, 200),
];
console.table(rows);
console.log(`Median time and highest memory of ${RUNS} runs. Target:`, TARGET);
console.log(`load average: ${loadavg()[0].toFixed(1)}`);
const slow = rows.some(
  (row) => row.megabytes === TARGET.megabytes && row.seconds >= TARGET.seconds,
);
if (slow || rows.some((row) => row.memoryMb >= TARGET.memoryMb)) process.exitCode = 1;
