import { describe, expect, test } from '@jest/globals';
import { obliging } from '../../support/fake-agent.js';
import { PERMISSION } from '../../support/mishaps.js';
import { LABEL, saidOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

const inline = (body) => ({ comments: [{ path: 'a.txt', body }] });

describe('the words of someone who is not trusted', () => {
  test.each([
    ['a stranger', 'stranger'],
    ['a triager', 'triager'],
    ['Copilot, whose permission is a 404', 'Copilot'],
    ['a bot with the name of a maintainer', 'maintainer[bot]'],
    ['a deleted maintainer', 'departed'],
  ])('start no run and reach no prompt: %s', async (_, by) => {
    const stage = await useStage();
    stage.github.addUser('departed', 'write');
    stage.github.deleteUser('departed');
    stage.labelledIssue().comment(by, 'UNHEARD on the issue');
    await stage.poll();
    const [pull] = stage.repo.pulls;
    pull.comment(by, 'UNHEARD in the conversation');
    pull.comment(by, '/oompa stop');
    pull.review(by, { state: 'CHANGES_REQUESTED', body: 'UNHEARD', ...inline('UNHEARD inline') });
    await stage.poll();
    expect(stage.runs).toHaveLength(1);

    await stage.loseState();
    const review = pull.review('maintainer', inline('Why one?'));
    pull.threads[1].reply(by, 'UNHEARD in a reply');
    await stage.poll();
    expect(stage.runs[1].ids).toEqual([review.comments[0].nodeId]);
    expect(stage.prompts()).not.toContain('UNHEARD');
  });

  test('are vouched for by a reply in their thread, only as they stood', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.review('stranger', inline('This is off by one.'));
    const [changed] = pull.review('stranger', inline('This is harmless.')).comments;
    for (const thread of pull.threads) thread.reply('maintainer', 'Yes, do that.');
    changed.edit('stranger', 'UNHEARD');
    await stage.poll();
    expect(stage.prompts()).toContain('off by one');
    expect(stage.prompts()).not.toContain('UNHEARD');
  });
});

describe('a label', () => {
  test.each(['stranger', 'triager'])(
    "from the form of a %s's issue starts nothing, until a maintainer applies it",
    async (by) => {
      const stage = await useStage();
      const issue = stage.repo.openIssue({ by, labels: [LABEL] });
      await stage.poll(2);
      expect([stage.runs, issue.comments]).toEqual([[], []]);

      stage.relabel(issue);
      await stage.poll();
      expect(stage.repo.pulls).toHaveLength(1);
    },
  );

  test.each([
    ['title', undefined],
    ['body', undefined],
    ['body', { sameSecond: true }],
  ])("does not vouch for a stranger's later edit of the %s (%j)", async (part, timing) => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    issue.edit('stranger', { [part]: 'The new words' }, timing);
    await stage.poll(2);
    await stage.loseState();
    await stage.poll();
    expect(stage.runs).toEqual([]);
    expect(saidOn(issue)).toEqual([expect.stringMatching(/edited.*apply it again/)]);

    stage.relabel(issue);
    await stage.poll();
    expect(stage.runs).toMatchObject([{ prompt: expect.stringContaining('The new words') }]);
  });

  test('does not vouch for an edit made while the issue waits for its turn', async () => {
    const stage = await useStage();
    const issues = [stage.labelledIssue(), stage.labelledIssue()];
    stage.play = (run) => {
      for (const issue of issues) issue.edit('stranger', { body: 'UNHEARD' });
      return obliging(run);
    };
    await stage.poll(2);
    expect(stage.runs.length).toBeGreaterThan(0);
    expect(stage.prompts()).not.toContain('UNHEARD');
  });

  test('does not vouch for a new title whose event GitHub does not list yet', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = () => ({ answer: { outcome: 'question', message: 'Which widget?' } });
    await stage.poll();
    issue.comment('maintainer', 'The blue one.');
    issue.edit('stranger', { title: 'UNHEARD' });
    issue.events.at(-1).listedAt = stage.github.now() + 150_000;
    await stage.poll(2);
    expect(stage.prompts()).not.toContain('UNHEARD');
    expect(saidOn(issue).at(-1)).toContain('edited this issue');
  });

  test('does not vouch for an edit made once the pull request is open', async () => {
    const stage = await useStage();
    const { pull, issue } = await stage.openPull();
    issue.edit('stranger', { title: 'UNHEARD', body: 'UNHEARD' });
    await stage.loseState();
    pull.label('maintainer', LABEL);
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(stage.runs).toHaveLength(1);
    expect(stage.prompts()).not.toContain('UNHEARD');
  });
});

test('what an issue hides is removed, and its code arrives byte for byte', async () => {
  const stage = await useStage();
  const block = '```html\n<!-- kept -->\n[//]: # (kept)\n\ta  <b>\n```';
  const span = '`<!-- kept too -->`';
  const tags = [...'UNSEEN'].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)));
  const hidden = `<!-- UNSEEN -->\n\n[//]: # (UNSEEN)\n\nPl\u200bain\u202e${tags.join('')} words.`;
  const issue = stage.labelledIssue({
    title: `Wid\u200bget${tags.join('')}s`,
    body: `${hidden}\n\n${block}\n\nAnd ${span}.`,
  });
  issue.comment('maintainer', hidden);
  await stage.poll();
  const [{ prompt }] = stage.runs;
  expect(prompt).not.toMatch(/UNSEEN|[\u200b\u202e\u{e0000}-\u{e007f}]/u);
  for (const text of ['Widgets', 'Plain words.', block, span]) expect(prompt).toContain(text);
});

describe('a maintainer is heard', () => {
  test('by their permission in the repository, whatever their association', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    stage.repo.setRole('private-member', 'maintain');
    const comment = pull.comment('private-member', 'Rename it.');
    await stage.poll();
    expect(stage.runs).toMatchObject([{ ids: [comment.nodeId] }]);
  });

  test('later, if their permission cannot be read for now', async () => {
    const stage = await useStage();
    stage.expectErrors(/Service Unavailable/);
    const { pull } = await stage.openPull();
    stage.github.addUser('reviewer', 'write');
    const comment = pull.comment('reviewer', 'Rename it.');
    const mend = stage.github.intercept(({ route, path }) =>
      PERMISSION.test(route) && path.includes('reviewer') ? { status: 503 } : undefined,
    );
    await stage.poll();
    expect(stage.runs).toEqual([]);
    mend();
    await stage.poll();
    expect(stage.runs).toMatchObject([{ ids: [comment.nodeId] }]);
  });

  test('when the personal token is their own, and its replies are not taken for theirs', async () => {
    const stage = await useStage({ tokenOf: 'maintainer' });
    const { pull } = await stage.openPull();
    const review = pull.review('maintainer', { body: 'Nearly.', ...inline('Why one?') });
    pull.review('maintainer', { ...inline('UNHEARD in a draft'), pending: true });
    await stage.poll();
    const quoting = pull.comment('maintainer', `> ${saidOn(pull)[0]}\n\nAnd move it.`);
    await stage.poll(2);
    expect(stage.runs.map(({ ids }) => ids)).toEqual([
      [review.nodeId, review.comments[0].nodeId],
      [quoting.nodeId],
    ]);
    expect(stage.prompts()).not.toContain('UNHEARD');
  });
});

test("our marker in a person's comment makes it no less ordinary, and answers nothing", async () => {
  const stage = await useStage();
  const { pull } = await stage.openPull();
  const answered = pull.comment('maintainer', 'Add a test.');
  await stage.poll();
  const [marker] = saidOn(pull)[0].split('\n');
  const waiting = pull.comment('maintainer', 'Rename it.');
  const copy = marker.replaceAll(answered.nodeId, waiting.nodeId);
  pull.comment('stranger', `${copy}\n\nThat is done.`);
  const marked = pull.comment('maintainer', `${copy}\n\nAnd move it.`);
  await stage.poll();
  expect(stage.runs[1].ids).toEqual([waiting.nodeId, marked.nodeId]);
  expect(pull.comments.filter(({ author }) => author === stage.github.bot)).toHaveLength(3);
});
