import { existsSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { collectJob, eraseJob, runAgentJob, type Place } from '../../src/jobs/agent-job.js';
import { makeRepository } from '../git/repository.js';
import { jobIn } from './job.js';

const TAKE = { take: 'all', message: 'Keep the rest' } as const;
const LOCK = 'touch .git/index.lock';

async function start(setup: string[] = []) {
  const repository = await makeRepository({ 'readme.txt': 'hello\n', '.gitignore': '*.log\n' });
  const job = jobIn(repository, { setup });
  /** Runs a job in which `script` plays the agent. */
  async function run(script: string, changes = {}) {
    let seen: Place & { output: string };
    const commits = await runAgentJob({ ...job, ...changes }, async (place) => {
      const ran = await place.runner.shell({ argv: ['sh', '-c', script], cwd: place.cwd });
      seen = { ...place, output: ran.stdout };
      return TAKE;
    });
    return { ...seen, ...commits };
  }
  const changed = ({ head }) => repository.git(['diff', '--name-only', repository.base, head]);
  return { ...repository, job, run, changed };
}

describe('a worktree', () => {
  test('is clean and on its branch, with the base, and no objects or remote of its own', async () => {
    const { run, base } = await start();
    const { output, head } = await run(
      'git status -sb; git rev-parse origin/main; git remote; git count-objects',
    );
    expect(output).toMatch(new RegExp(`^## work\n${base}\n0 objects`));
    expect(head).toBe(base);
  });

  test('hands uncommitted work over as a commit, also in a later job', async () => {
    const { job, git } = await start();
    await runAgentJob(job, async ({ runner, cwd }) => {
      await runner.shell({ argv: ['touch', 'new'], cwd });
    });
    const { head } = await collectJob(job, TAKE);
    expect(await git(['show', '--format=%an: %s', '--name-only', head])).toBe(
      'Oompa: Keep the rest\n\nnew',
    );
  });

  test('has work on another branch taken, past hooks, signing and a lock', async () => {
    const { run, changed } = await start();
    const work = await run(`mkdir .git/hooks; ln -s /bin/false .git/hooks/prepare-commit-msg
      git config commit.gpgSign true; git switch -c other; touch new; ${LOCK}`);
    expect(await changed(work)).toBe('new');
  });

  test('shows the conflicts of a merge, which is concluded as a merge', async () => {
    const { run, commit, reset, base, git } = await start();
    const merge = await commit({ 'readme.txt': 'theirs\n' });
    await reset(base);
    const ours = await commit({ 'readme.txt': 'ours\n' });
    const script = 'cat readme.txt; echo ours > readme.txt';
    const { output, head } = await run(script, { commit: ours, merge });
    expect(output).toMatch(/^<<<<<<<[^]*theirs/);
    expect(await git(['rev-parse', `${head}^2`])).toBe(merge);
  });

  test.each(['merge', 'rebase', 'cherry-pick'])('recovers from a half-done %s', async (verb) => {
    const { run, base } = await start();
    await run(`git switch -c other && echo a > readme.txt && git commit -am a
      git switch work && echo b > readme.txt && git commit -am b
      git ${verb} other; touch stray; ${LOCK}`);
    expect(await run('git status')).toMatchObject({
      output: 'On branch work\nnothing to commit, working tree clean\n',
      head: base,
    });
  });

  test.each([
    ['in use', 'touch stray', 'taken'],
    ['deleted', 'rm -rf "$PWD"', 'damaged'],
    ['corrupt', 'rm -rf .git; echo junk > .git; touch stray', 'damaged'],
    ['locked by a killed git', 'touch .git/refs/heads/work.lock', 'taken'],
  ])('that is %s is made fit for the next run', async (_, damage, kind) => {
    const { run } = await start();
    expect((await run(damage)).kind).toBe(kind);
    expect((await run('git status -sb; LC_ALL=C ls -A')).output).toBe(
      '## work\n.git\n.gitignore\nreadme.txt\n',
    );
  });

  test('can be erased though it is damaged', async () => {
    const { run, job } = await start();
    const { cwd } = await run('rm -rf .git');
    await eraseJob(job);
    expect(existsSync(cwd)).toBe(false);
  });
});

describe('setup', () => {
  test('stops at the first command that fails', async () => {
    const { run } = await start(['true', 'echo broken; false', 'touch later']);
    expect(await run('ls')).toMatchObject({
      setupFailure: { command: 'echo broken; false', passed: false, output: 'broken\n' },
      output: 'readme.txt\n',
    });
  });

  test('makes files that are neither committed nor reset away', async () => {
    const setup = ['mkdir lib && touch lib/made "[odd] *"', 'echo more >> readme.txt'];
    const { run, changed } = await start(setup);
    await run('touch stray build.log; git add stray; git commit -m Try; git revert -n HEAD');
    const work = await run(
      'touch lib/mine && git add -A && git commit -qm All; ls lib/* ?odd* *.log',
    );
    expect(await changed(work)).toBe('lib/mine');
    expect(work.output).toBe('[odd] *\nbuild.log\nlib/made\nlib/mine\n');
  });

  test("that makes a great many files keeps them out of the agent's commits too", async () => {
    const { run, changed } = await start(['mkdir modules && cd modules && touch $(seq 1001)']);
    expect(await changed(await run('touch mine; git add -A; git commit -m All'))).toBe('mine');
  });
});
