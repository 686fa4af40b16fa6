import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { inEachMode } from './isolation.js';
import { useRehearsal } from './use-rehearsal.js';

inEachMode((flags) => {
  test('an issue becomes a pull request, its review is answered, and a merge cleans up', async () => {
    const { repo, model, github, until, ...oompa } = await useRehearsal();
    const worker = oompa.start(...flags);
    oompa.labelledIssue();

    const pull = await until(() => repo.pulls[0]);
    expect(pull).toMatchObject({ author: github.bot, head: 'ai/issue-1' });
    expect(pull.body).toMatch(/^Fixes #1$/m);
    expect(pull.read('a.txt')).toBe('two\n');
    expect(oompa.jobs()).toHaveLength(1);

    pull.review('maintainer', { comments: [{ path: 'a.txt', line: 1, body: 'Three, please.' }] });
    const reply = await until(() => pull.threads[0].comments[1]);
    expect(reply.body).toContain('It says three now.');
    expect(reply.body).toContain(pull.headOid.slice(0, 7));
    expect(pull.read('a.txt')).toBe('three\n');
    expect(model.requests.at(-1).conversation).toMatch(/It says one[^]*Three, please/);
    expect(github.refUpdates.filter(({ forced }) => forced)).toEqual([]);

    pull.merge('maintainer');
    await until(() => oompa.items().length === 0);
    expect(oompa.jobs()).toEqual([]);
    expect(await worker.stop()).toBe(0);
  });
});

test('--once finishes the work that it finds and exits, and a second one repeats nothing', async () => {
  const { repo, model, ...oompa } = await useRehearsal();
  oompa.labelledIssue();
  expect(await oompa.run('--once')).toMatchObject({ code: 0 });
  expect(repo.pulls).toHaveLength(1);

  model.requests.length = 0;
  expect(await oompa.run('--once')).toMatchObject({ code: 0 });
  expect([repo.pulls.length, model.requests.length]).toEqual([1, 0]);
});

test('--dry-run says what it would do, and changes nothing on GitHub or on disk', async () => {
  const { repo, model, home, ...oompa } = await useRehearsal();
  const issue = oompa.labelledIssue();
  const { code, output } = await oompa.run('--once', '--dry-run');

  expect(code).toBe(0);
  expect(output).toMatch(/acme\/widgets#1.*would implement/i);
  expect([issue.comments, repo.pulls, model.requests]).toEqual([[], [], []]);
  expect(repo.branches()).toEqual(['main']);
  expect(readdirSync(home)).toEqual(['app.pem']);
});

test("a personal token does the work in its owner's name, with no App", async () => {
  const { repo, github, env, ...oompa } = await useRehearsal();
  delete env.APP_ID;
  delete env.PRIVATE_KEY_PATH;
  env.GITHUB_TOKEN = github.personalToken('maintainer');
  oompa.labelledIssue();
  const { code, output } = await oompa.run('--once', '--repo', 'acme/widgets');

  expect(code).toBe(0);
  expect(repo.pulls).toMatchObject([{ author: 'maintainer', head: 'ai/issue-1' }]);
  expect(output).not.toContain(env.GITHUB_TOKEN);
});
