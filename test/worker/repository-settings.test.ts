import { describe, expect, test } from '@jest/globals';
import { done } from '../support/fake-agent.js';
import { LABEL, saidOn } from '../support/stage.js';
import { useStage } from '../support/use-stage.js';

const FILE = '.github/oompa.yml';

describe('.github/oompa.yml', () => {
  test("is read from the default branch as it stands, and never from a pull request's", async () => {
    const stage = await useStage({ yml: 'instructions: Use tabs.\n' });
    const { pull, implementation } = await stage.openPull();
    expect(implementation.appendSystemPrompt).toContain('Use tabs.');

    stage.repo.commit('maintainer', { files: { [FILE]: 'instructions: Use spaces.\n' } });
    pull.push('maintainer', { files: { [FILE]: 'instructions: Use both.\n' } });
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(stage.prompts().match(/Use \w+\./g)).toEqual(['Use spaces.']);
  });

  test.each([
    ['inherits it with no file of its own', '', true],
    ['stands alone with one', 'fix-ci: true\n', false],
    ['merges the two when it extends it', '_extends: .github\nfix-ci: true\n', true],
  ])("of the organisation's: a repository %s", async (_, yml, inherits) => {
    const stage = await useStage({ yml });
    stage.github.addRepository('acme/.github', { files: { [FILE]: 'instructions: Use tabs.\n' } });
    const { implementation } = await stage.openPull();
    expect(implementation.appendSystemPrompt.includes('Use tabs.')).toBe(inherits);
  });

  test('that is wrong pauses that repository alone, naming the line once, until it is mended', async () => {
    const stage = await useStage({ yml: 'fix-ci: true\npublsh: handoff\n' });
    stage.expectErrors(/line 2/);
    const issue = stage.labelledIssue();
    const other = stage.github.addRepository('acme/gadgets');
    other.openIssue({ labels: [LABEL] });
    await stage.poll(2);
    expect([stage.repo.pulls, issue.comments, other.pulls.length]).toEqual([[], [], 1]);
    expect(stage.logs.filter((line) => line.includes('line 2'))).toHaveLength(1);
    expect(stage.state().pauses).toEqual({ 'acme/widgets': expect.stringContaining('line 2') });

    stage.repo.commit('maintainer', { files: { [FILE]: 'fix-ci: true\n' } });
    await stage.poll();
    expect(stage.repo.pulls).toHaveLength(1);
    expect(stage.state().pauses).toEqual({});
  });

  test('that goes wrong during a run holds the push back, and the run is not repeated', async () => {
    const stage = await useStage();
    stage.expectErrors(/not valid YAML/);
    stage.labelledIssue();
    stage.play = (run) => {
      run.commit({ 'a.txt': 'two\n' });
      stage.repo.commit('maintainer', { files: { [FILE]: 'publish: [' } });
      return done();
    };
    await stage.poll(2);
    expect(stage.repo.branches()).toEqual(['main']);

    stage.repo.commit('maintainer', { files: { [FILE]: null } });
    await stage.poll();
    expect([stage.runs.length, stage.repo.pulls.length]).toEqual([1, 1]);
  });

  test.each([
    ['wrong', 'verify: [\n'],
    ['not text', Uint8Array.of(0xff, 0xfe, 0, 1)],
  ])('that is inherited and %s pauses the repository too', async (_, content) => {
    const stage = await useStage();
    stage.expectErrors(/Work is paused/);
    stage.github.addRepository('acme/.github', { files: { [FILE]: content } });
    stage.labelledIssue();
    await stage.poll();
    expect(stage.runs).toEqual([]);
    expect(stage.state().pauses).toHaveProperty(['acme/widgets']);
  });

  test.each([
    ['can lower', 1, 1],
    ['cannot raise', 50, 3],
  ])("%s the host's budget for an issue", async (_, asked, given) => {
    const yml = `issue-budget: ${asked}\n`;
    const stage = await useStage({ yml, env: { OOMPA_ISSUE_BUDGET: '3' } });
    expect((await stage.openPull()).implementation.budgetUsd).toBe(given);
  });
});

describe('sign-off', () => {
  const signaturesOf = ({ message }) => message.match(/^Signed-off-by: .*/gm);

  test('is absent by default', async () => {
    const { pull } = await (await useStage()).openPull();
    expect(pull.commits().map(signaturesOf)).toEqual([null]);
  });

  test("puts the App's own on each commit, merges included, as their author", async () => {
    const stage = await useStage({ yml: 'sign-off: true\n' });
    const { pull } = await stage.openPull();
    stage.repo.commit('maintainer', { files: { 'b.txt': 'new on main\n' } });
    pull.comment('maintainer', 'Rename it.');
    pull.comment('maintainer', '/oompa update');
    await stage.poll();
    const commits = pull.commits();
    const signature = `Signed-off-by: ${stage.github.bot} <${commits[0].email}>`;
    expect(commits.map(signaturesOf)).toEqual([[signature], [signature], [signature]]);
  });

  test('is refused with a personal token', async () => {
    const stage = await useStage({ yml: 'sign-off: true\n', tokenOf: 'maintainer' });
    stage.expectErrors(/sign-off needs/);
    const issue = stage.labelledIssue();
    await stage.poll();
    expect([stage.runs, saidOn(issue)]).toEqual([[], []]);
    expect(stage.state().pauses['acme/widgets']).toMatch(/line 1: sign-off needs a GitHub App/);
  });
});
