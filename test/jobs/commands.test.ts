import { describe, expect, test } from '@jest/globals';
import { readRepositorySettings } from '../../src/config/repository.js';
import { runCommand, runInJob } from '../../src/jobs/commands.js';
import { JobLost } from '../../src/jobs/executor.js';
import { localShell } from '../../src/process/unconfined.js';
import { tempDirectory } from '../support/temp.js';

const shell = localShell({ PATH: process.env.PATH });
const run = (command, watch = {}) =>
  runCommand(shell, tempDirectory(), command, { onEvent: () => {}, ...watch });

describe('a command', () => {
  test('gives the end of both its outputs, in order', async () => {
    expect((await run('echo a; echo b >&2; echo c')).output).toBe('a\nb\nc\n');
    const { passed, output } = await run('seq 100000; exit 3');
    expect([passed, output.length, output.slice(-7)]).toEqual([false, 20_000, '100000\n']);
  });

  test('that runs out of time fails, and says so', async () => {
    expect(await run('sleep 600', { timeoutMs: 10 })).toMatchObject({
      ...{ passed: false, timedOut: true, killed: false },
      output: expect.stringContaining('ran out of time'),
    });
  });

  test('that is interrupted has no result', async () => {
    const stop = new AbortController();
    const running = run('sleep 600', { signal: stop.signal });
    stop.abort(new Error('Stopped'));
    await expect(running).rejects.toThrow('Stopped');
  });

  test.each([
    'false',
    'false; true',
    'false && true',
    '! true',
    'false && true # a comment',
    '# a comment\nfalse && true',
    'true &&\n  false &&\n  true',
    'false \\\n  && true',
    'if true; then\n  false\n  true\nfi',
    'if true; then\n  false && true\nfi',
    'for word in a b; do\n  test $word = b\ndone',
    'grep -q b <<END && true\na\nEND',
    'cat <<END\na\nEND\nfalse && true',
    'false && true\r',
    'if true; then',
    'set +e\nfalse\ncode=$?\nset -e\ntest $code = 0',
  ])('stops and fails at %j', async (lines) => {
    const { passed, output } = await run(`${lines}\nprintf 'went %s' on`);
    expect([passed, output.includes('went on')]).toEqual([false, false]);
  });

  test.each([
    ['false || echo a\n! false\n\necho b\n\n', 'a\nb\n'],
    ['if false; then\n  echo a\nelse\n  echo b\nfi\necho c', 'b\nc\n'],
    ['for word in a b\ndo\n  echo $word\ndone', 'a\nb\n'],
    ['case a in\n  a) echo a ;;\nesac', 'a\n'],
    ["cat <<'END'\nfalse\n\n} $a\nEND\necho b", 'false\n\n} $a\nb\n'],
    ['echo a \\\n  b\necho c |\n  cat', 'a b\nc\n'],
    ["# it's a comment\necho a # and {\n# the end", 'a\n'],
    ['echo "a\nb"\necho c', 'a\nb\nc\n'],
    ['mkdir web\ncd web\nword=a\necho $word ${PWD##*/} $#', 'a web 0\n'],
    ['say() {\n  echo $1\n}\nsay a', 'a\n'],
    ['set +e\nfalse\necho $?', '1\n'],
    ['set +e\nfalse && true\nset -e\necho a', 'a\n'],
    ['echo a\nexit 0\nfalse', 'a\n'],
    ['cat\necho a', 'a\n'],
  ])('passes as %j, and prints %j', async (command, output) => {
    expect(await run(command)).toMatchObject({ passed: true, output });
  });

  test('from a settings file with CRLF runs like any other', async () => {
    const own = ['verify: |', 'if true; then', 'echo a \\', 'b', 'fi', '! true', 'echo c'].join(
      '\r\n  ',
    );
    const [command] = readRepositorySettings({ own }, { issueBudget: 1 }, []).settings.verify;
    expect(await run(command)).toMatchObject({ passed: false, output: 'a b\n' });
  });
});

const COMPLAINS = 'echo No space left on device; false';

test.each([
  ['false', 5e9, false, 'failed'],
  ['true', 0, false, 'passed'],
  ['false', 1e6, false, 'lost to the disk'],
  ['false', 1e6, true, 'lost to the disk'],
  [COMPLAINS, 5e9, false, 'lost to the disk'],
  [COMPLAINS, 5e8, true, 'lost to the disk'],
  [COMPLAINS, 5e9, true, 'failed'],
  ['kill -9 $$', 5e9, false, 'lost'],
  ['exit 137', 5e9, false, 'lost'],
  ['exit 137', 5e9, true, 'failed'],
])(
  'a job that runs `%s` with %d bytes free, at its last try (%s), has %s',
  async (command, free, lastTry, outcome) => {
    const job = {
      executor: { freeBytes: async () => free },
      lastTry,
      setup: [],
      onEvent: () => {},
    };
    const ended = await runInJob(job, shell, tempDirectory(), command).then(
      ({ passed }) => (passed ? 'passed' : 'failed'),
      (error) => error instanceof JobLost && (error.diskFull ? 'lost to the disk' : 'lost'),
    );
    expect(ended).toBe(outcome);
  },
);
