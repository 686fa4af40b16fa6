import { expect, test } from '@jest/globals';
import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pinnedClaude } from '../../../src/agent/claude.js';
import { project, write } from '../../refine/project.js';
import * as model from '../../support/model.js';
import { stubClaude, type Behaviour } from '../../support/stub-claude.js';
import { until } from '../../support/until.js';
import { eventsIn, isRunning, oompa, startOompa } from './terminal.js';

/** A folder that is no repository, and a stub that notes each call's input in it. */
async function folderWith(behaviour: Behaviour = {}) {
  const folder = project();
  rmSync(join(folder.path, '.git'), { recursive: true });
  const shell = `printf '%s\\n' "$input" >> inputs; echo "$*" >> arguments; ${behaviour.shell ?? ''}`;
  const bin = await stubClaude(folder.root, { ...behaviour, shell });
  const read = (name: string) =>
    existsSync(join(folder.path, name)) ? readFileSync(join(folder.path, name), 'utf8') : '';
  const prompts = () =>
    eventsIn(read('inputs')).flatMap(({ message }) => (message ? [message.content] : []));
  const start = (args: string[], input?: string) =>
    startOompa(folder, ['loop', '--claude-bin', bin, ...args], input);
  const loop = (...args: string[]) => start(args).ended;
  return { ...folder, bin, read, prompts, start, loop };
}

async function withRealClaude(script: model.Script, args: string[]) {
  const folder = project();
  const server = await model.startModel(script);
  const env = { ...server.env(folder.env.HOME), ...folder.env };
  try {
    const ran = await oompa({ ...folder, env }, ['loop', '--claude-bin', pinnedClaude(), ...args]);
    return { ...ran, ...folder, requests: server.requests };
  } finally {
    await server.close();
  }
}

test('the real Claude edits, may run the verify command, and is told why it failed', async () => {
  const verify = `node -e "console.log('want two, got', fs.readFileSync('n', 'utf8'))" && grep -q two n`;
  const { code, stdout, path, requests } = await withRealClaude(
    (request) => {
      const content = request.prompt.includes('want two, got one') ? 'two' : 'one';
      const steps = [model.call('Read', { file_path: 'n' }), model.write('n', content)];
      return model.turns(...steps, model.bash(verify), model.say('Written.'))(request);
    },
    ['Write the number', '-n', '5', '--verify', verify, '--append-system-prompt', 'Be brief.'],
  );

  expect(stdout).not.toContain('Denied');
  expect(stdout).toMatch(/› Bash node -e .* → want two, got two/);
  expect(stdout).toMatch(/1 .* Verify failed\n2 .* Verify passed\nTotal/);
  expect(readFileSync(join(path, 'n'), 'utf8')).toBe('two');
  expect(requests[0].system).toContain('Be brief.');
  expect(code).toBe(0);
});

test('a call that the real Claude denies is shown with a flag that does allow it', async () => {
  const script = model.turns(model.bash('node -p 6*7 && git init -q other'));
  const denied = await withRealClaude(script, ['Work it out']);
  expect(denied.stdout).toContain('Denied: Bash node -p 6*7');

  const [, flag, rule] = /add (--allowed-tools) "(.+?)"/.exec(denied.stdout)!;
  const allowed = await withRealClaude(script, ['Work it out', flag, rule]);
  expect(allowed.stdout).toContain('› Bash node -p 6*7 && git init -q other → 42');
});

test('the prompt runs once by default, and as often as -n says', async () => {
  const { loop, prompts } = await folderWith();
  expect((await loop('Tidy up')).code).toBe(0);
  expect((await loop('Again', '-n', '2', '-s', '1ms', '--status-line=false')).code).toBe(0);
  expect(prompts()).toEqual(['Tidy up', 'Again', 'Again']);
});

test('the prompt can come from a file or from stdin', async () => {
  const { loop, start, path, prompts } = await folderWith();
  write(path, { 'task.md': '\ufeffFrom a file' });
  await loop('--file', 'task.md');
  await start([], 'From a pipe').ended;
  await start(['-'], 'From a dash').ended;
  expect(prompts()).toEqual(['From a file', 'From a pipe', 'From a dash']);
});

test('the model and the permissions are passed through', async () => {
  const { loop, read } = await folderWith();
  await loop('Go', '--model', 'sonnet');
  await loop('Go', '--permission-mode', 'plan');
  await loop('Go', '--dangerously-skip-permissions');
  expect(read('arguments').trimEnd().split('\n')).toEqual([
    expect.stringMatching(/--model sonnet .*--permission-mode acceptEdits$/),
    expect.stringMatching(/--permission-mode plan$/),
    expect.stringMatching(/--dangerously-skip-permissions$/),
  ]);
});

test('a claude on PATH is preferred to the pinned one', async () => {
  const folder = await folderWith();
  renameSync(folder.bin, join(folder.root, 'claude'));
  const env = { ...folder.env, PATH: `${folder.root}:${folder.env.PATH}` };
  await oompa({ ...folder, env }, ['loop', 'Go']);
  expect(folder.prompts()).toEqual(['Go']);
});

test.each([
  [[' \n'], 'The prompt is empty'],
  [[], 'The prompt is empty'],
  [['--file', 'missing.md'], 'Cannot read the prompt from missing.md'],
  [['Go', '--file', 'readme.txt'], 'not both'],
  [['Go', '-n', '0'], 'whole number from 1'],
  [['Go', '-s', '5'], 'needs a unit'],
  [['Go', '--budget', 'lots'], 'not an amount'],
  [['Go', '--claude-bin', './missing'], 'not a program'],
])('%j is refused before any call', async (args, message) => {
  const { loop, read } = await folderWith();
  const { code, stderr } = await loop(...args);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([code, read('inputs')]).toEqual([1, '']);
});

test('a prompt over the limit is refused', async () => {
  const { start } = await folderWith();
  const { code, stderr } = await start([], 'x'.repeat(5e6)).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining('over the limit of 4 MB')]);
});

test('it goes on past a failed iteration, and then exits non-zero', async () => {
  const { loop } = await folderWith({ shell: '[ -e once ] || { touch once; kill $$; }' });
  const { code, stdout } = await loop('Go', '-n', '2');
  expect(stdout).toMatch(/1 .* Failed: .*\n2 .* Done/);
  expect(code).toBe(1);
});

test('when every iteration fails, it exits non-zero', async () => {
  const { loop, prompts } = await folderWith({ result: { is_error: true } });
  expect((await loop('Go', '-n', '3')).code).toBe(1);
  expect(prompts()).toHaveLength(3);
});

test('a verify command that never passes is a failure', async () => {
  const { loop } = await folderWith();
  expect((await loop('Go', '-n', '2', '--verify', 'false')).code).toBe(1);
});

test('each iteration gets what is left of the budget, until none is', async () => {
  const { loop, read } = await folderWith({ costUsd: 0.5 });
  const { stdout } = await loop('Go', '-n', '9', '--budget', '$1');
  expect(read('arguments').match(/(?<=--max-budget-usd )\S+/g)).toEqual(['1', '0.5']);
  expect(stdout).toContain('the budget is spent');
});

test.each(['SIGINT', 'SIGTERM'] as const)(
  '%s in the last iteration exits 130 and leaves no child',
  async (signal) => {
    const { start, read } = await folderWith({ shell: 'sleep 600 & echo $! > pid; wait' });
    const { child, ended } = start(['Go']);
    const pid = Number(await until(() => read('pid')));
    child.kill(signal);
    expect((await ended).code).toBe(130);
    await until(() => !isRunning(pid));
  },
);

test.each([
  ['a sleep', ['-n', '2', '-s', '1h'], '"sleep"'],
  ['the verify command', ['--verify', 'sleep 600'], '"command-start"'],
])('Ctrl-C during %s exits 130', async (_, args, event) => {
  const { start, prompts } = await folderWith();
  const { child, sees, ended } = start(['Go', '--json', ...args]);
  await sees(event);
  child.kill('SIGINT');
  expect((await ended).code).toBe(130);
  expect(prompts()).toHaveLength(1);
});

test('it stops quietly when its reader goes away', async () => {
  const { start } = await folderWith();
  const { child, sees, ended } = start(['Go', '-n', '100000']);
  await sees('Done');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 130, stderr: '' });
});

test('piped output has no escape codes, not even those of the model or a command', async () => {
  const { loop } = await folderWith({ text: '\x1b[31mred\x1b[0m' });
  const { stdout } = await loop('Go', '--verify', 'printf "\\033[2Jcleared"; false');
  expect(stdout).toMatch(/^red\n[^]*^ {2}cleared$/m);
  expect(stdout).not.toContain('\x1b');
});

test('--json prints the events and nothing else', async () => {
  const { loop } = await folderWith();
  const events = eventsIn((await loop('Go', '--json')).stdout);
  expect(events.map(({ type }) => type).join(' ')).toBe(
    'iteration agent-start session text agent-end loop-end',
  );
  expect(events.at(-1).outcome).toMatchObject({ succeeded: true, costUsd: 0.01 });
});

test.each([
  [429, 'This request would exceed your rate limit', 1],
  [400, 'You have reached your specified API usage limits.', 1],
  [500, 'Internal error', 3],
])('after a %d, "%s", it has used %d of 3 iterations', async (status, words, used) => {
  const failing = () => model.httpError(status, words);
  const { code, stdout } = await withRealClaude(failing, ['Go', '-n', '3', '--json']);
  const iterations = eventsIn(stdout).filter(({ type }) => type === 'iteration');
  expect([code, iterations.length]).toEqual([1, used]);
});
