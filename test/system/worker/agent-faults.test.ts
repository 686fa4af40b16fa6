import { describe, expect, test } from '@jest/globals';
import { done, obliging, replying } from '../../support/fake-agent.js';
import { HOUR_MS } from '../../support/mishaps.js';
import { changedBy, LABEL, saidOn } from '../../support/stage.js';
import { stubClaude } from '../../support/stub-claude.js';
import { runOompa } from '../../support/oompa.js';
import { tempDirectory } from '../../support/temp.js';
import { useStage } from '../../support/use-stage.js';

describe('a run that is not a success', () => {
  test.each([
    ['says both "success" and "is_error"', { ...done(), result: { is_error: true } }],
    ['exits with 0 and no answer', {}],
  ])('because the CLI %s opens no pull request', async (_, behaviour) => {
    const { github, repo, env, labelledIssue } = await useStage();
    const issue = labelledIssue();
    const home = tempDirectory();
    const claude = await stubClaude(home, {
      ...behaviour,
      shell: 'echo two > a.txt',
      cases: [{ when: 'Reply with OK.' }],
    });
    const key = { OOMPA_PROVIDER: 'anthropic', ANTHROPIC_API_KEY: 'dummy-key-for-a-stub' };
    await runOompa(['run', '--once', '--claude-bin', claude], {
      home,
      env: { ...github.env, ...env, ...key, ANTHROPIC_BASE_URL: github.url },
    });
    expect([repo.branches(), issue.labels]).toEqual([['main'], ['ai-failed']]);
  });

  test.each([
    ['touched nothing', () => {}],
    ['made an empty commit', (run) => run.commit({})],
    ['undid its change', (run) => ['two\n', 'one\n'].map((text) => run.commit({ 'a.txt': text }))],
  ])('because it claims to be done and %s opens no pull request', async (_, work) => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = (run) => (work(run), done());
    await stage.poll(2);
    expect([stage.repo.branches(), stage.runs.length]).toEqual([['main'], 1]);
    expect(saidOn(issue)).toEqual([expect.stringContaining('no change')]);
  });

  test('because it claims a fix for feedback and changed nothing does not say "fixed"', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    stage.play = (run) => replying(run, 'changed', 'Fixed it.');
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(saidOn(pull)).toEqual([expect.stringContaining('no change')]);
    expect(saidOn(pull)[0]).not.toMatch(/Fixed|Pushed in/);
  });
});

describe('the work', () => {
  test.each([
    ['is not committed', 'true'],
    ['is partly committed', 'git add new && git commit -qm "Add a new file"'],
    ['is on another branch', 'git switch -qc other && git add . && git commit -qm "Make it two"'],
    ['is on a detached head', 'git switch -qd && git add . && git commit -qm "Make it two"'],
  ])('is kept when it %s, with no scratch file beside it', async (_, script) => {
    const stage = await useStage();
    stage.play = (run) => {
      run.write({ 'a.txt': 'two\n', 'new/b.txt': 'b\n' });
      run.sh(script);
      return done();
    };
    const { pull } = await stage.openPull();
    expect(changedBy(pull)).toEqual(['a.txt', 'new/b.txt']);
  });

  test('may be one word in a code comment', async () => {
    const stage = await useStage({ files: { 'main.go': '// Teh widget.\npackage main\n' } });
    stage.play = (run) => (run.commit({ 'main.go': '// The widget.\npackage main\n' }), done());
    const { pull } = await stage.openPull();
    expect([pull.draft, pull.diff()]).toEqual([false, expect.stringContaining('+// The widget.')]);
  });

  test('is pushed after a run that outlasts the token', async () => {
    const stage = await useStage();
    stage.play = (run) => (stage.github.advance(2 * HOUR_MS), obliging(run));
    const { pull } = await stage.openPull();
    expect(changedBy(pull)).toEqual(['run-1.txt']);
  });

  test('on a workflow waits for the permission that a comment names', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = (run) => (run.commit({ '.github/workflows/ci.yml': 'on: push\n' }), done());
    await stage.poll(2);
    expect(saidOn(issue)).toEqual([expect.stringMatching(/Workflows: write[^]*kept/)]);
    expect([stage.repo.branches(), stage.runs.length]).toEqual([['main'], 1]);

    stage.github.installation('acme').permissions.workflows = 'write';
    issue.label('maintainer', LABEL);
    await stage.poll();
    expect(stage.repo.pulls.map(changedBy)).toEqual([['.github/workflows/ci.yml']]);
    expect(stage.runs).toHaveLength(1);
  });

  test('that is refused again after a new label goes back to the agent', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = (run) => (
      run.commit({ '.github/workflows/ci.yml': 'on: push\n', b: 'b' }),
      done()
    );
    await stage.poll();
    stage.play = (run) => (run.sh('git rm -qr .github'), done());
    issue.label('maintainer', LABEL);
    await stage.poll();
    expect(stage.runs[1].prompt).toContain('Workflows: write');
    expect(stage.repo.pulls.map(changedBy)).toEqual([['b']]);
  });
});

describe('the prompt', () => {
  test('carries 200 kB of text, and a path after an @', async () => {
    const stage = await useStage();
    const parts = [1, 2, 3, 4].map((n) => `Part ${n} @/etc/hostname ${'word '.repeat(10_000)}end.`);
    const issue = stage.labelledIssue({ body: parts[0] });
    for (const part of parts.slice(1)) issue.comment('maintainer', part);
    await stage.poll();
    expect(parts.filter((part) => stage.runs[0].prompt.includes(part))).toHaveLength(4);
  });

  test.each(['/clear the cache', '--help is wrong'])('has the title %s as text', async (title) => {
    const stage = await useStage();
    stage.labelledIssue({ title });
    stage.play = (run) => (run.write({ b: 'b' }), done({ title: '' }));
    await stage.poll();
    expect(stage.runs[0].prompt).toContain(title);
    expect(stage.runs[0].prompt).not.toMatch(/^\s*[/-]/);
    expect(stage.repo.pulls.map((pull) => pull.title.replace('\u200b', ''))).toEqual([title]);
  });

  test('of a new session, when the old one is gone, has the issue and the feedback', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    stage.play = (run) =>
      run.resume ? { ending: { kind: 'session-gone' }, costUsd: 0 } : obliging(run);
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(stage.runs.map(({ resume }) => resume?.id)).toEqual(['session-1', undefined]);
    expect(stage.runs[1].prompt).toMatch(/Rename it[^]*It says one[^]*git diff origin\/main/);
    expect(saidOn(pull)).toEqual([expect.stringContaining('Pushed in')]);
  });

  test.each([
    ['Claude.md', '.github/pull_request_template.md'],
    ['AGENTS.md', 'PULL_REQUEST_TEMPLATE.md'],
    ['CLAUDE.md', 'docs/Pull_Request_Template.md'],
    ['.claude/CLAUDE.md', '.github/PULL_REQUEST_TEMPLATE/change.md'],
  ])('has the conventions in %s and the template in %s', async (conventions, template) => {
    const files = { [conventions]: 'Indent with tabs.\n', [template]: '## Why it matters\n' };
    const stage = await useStage({ files });
    const { implementation } = await stage.openPull();
    expect(implementation.appendSystemPrompt).toContain('Indent with tabs.');
    expect(implementation.prompt).toContain('## Why it matters');
  });
});

test('work on a pull request that was refused is resumed from its own commits', async () => {
  const stage = await useStage({ yml: 'verify: [exit 1]' });
  const { pull } = await stage.openPull();
  pull.comment('maintainer', 'Add CI.');
  stage.play = (run) => (run.commit({ '.github/workflows/ci.yml': 'on: push\n' }), replying(run));
  await stage.poll();
  expect(saidOn(pull)).toEqual([expect.stringContaining('Workflows: write')]);

  stage.github.installation('acme').permissions.workflows = 'write';
  stage.play = replying;
  stage.relabel(pull);
  await stage.poll();
  expect([pull.read('run-1.txt'), pull.read('.github/workflows/ci.yml')]).toEqual([
    'work\n',
    'on: push\n',
  ]);
});
