import { describe, expect, test } from '@jest/globals';
import { isHopeless, wasRefused } from '../../src/github/writes.js';
import { useClient } from './connect.js';

async function reviewed() {
  const scene = await useClient();
  const pull = scene.repo.openPull({ head: 'work', files: { 'a.txt': 'two\n' } });
  const comments = [{ path: 'a.txt', line: 1, body: 'Why?' }];
  return { ...scene, pull, review: pull.review('maintainer', { body: 'Nearly.', comments }) };
}

describe('Oompa', () => {
  test('comments, edits the comment, and learns when it has been deleted', async () => {
    const { client, widgets, repo, github } = await useClient();
    const issue = repo.openIssue();
    const id = await client.comment(widgets, issue.number, 'First');
    expect(await client.editComment(widgets, id, 'Second')).toBe(true);
    expect(issue.comments).toMatchObject([{ id, author: github.bot, body: 'Second' }]);
    issue.comments[0].delete();
    expect(await client.editComment(widgets, id, 'Third')).toBe(false);
  });

  test('replies in a thread, or in the conversation if the thread has gone', async () => {
    const { client, widgets, pull } = await reviewed();
    const [{ comments }] = pull.threads;
    await client.reply(widgets, pull.number, comments[0].id, 'Because.');
    await client.reply(widgets, pull.number, 404, 'Elsewhere.');
    expect([comments[1], pull.comments]).toMatchObject([
      { body: 'Because.' },
      [{ body: 'Elsewhere.' }],
    ]);
  });

  test('does not move a reply to the conversation after an unclear error', async () => {
    const { client, widgets, pull, github } = await reviewed();
    github.failOnce(/replies$/, { status: 502, afterEffect: true });
    const replying = client.reply(widgets, pull.number, pull.threads[0].comments[0].id, 'So.');
    await expect(replying).rejects.toMatchObject({ status: 502 });
    expect(pull.comments).toEqual([]);
  });

  test.each([true, false])('opens a pull request where drafts is %s', async (drafts) => {
    const { client, widgets, repo } = await useClient({ drafts });
    repo.commit('maintainer', { branch: 'work', files: { 'a.txt': 'two\n' } });
    const wanted = { head: 'work', base: 'main', title: 'Fix it', body: 'So.', draft: true };
    const opened = await client.openPull(widgets, wanted);
    expect(repo.pulls).toMatchObject([{ ...wanted, ...opened, draft: drafts }]);
  });

  test('adds and removes labels and reacts, all safe to repeat', async () => {
    const { client, widgets, pull, review } = await reviewed();
    pull.label('maintainer', 'good for/ai');
    for (let times = 0; times < 2; times++) {
      await client.addLabel(widgets, pull.number, 'ai-failed');
      await client.removeLabel(widgets, pull.number, 'good for/ai');
      await client.acknowledge(widgets, review.nodeId);
    }
    expect([pull.labels, review.reactions]).toMatchObject([['ai-failed'], [{ content: 'EYES' }]]);
  });

  test('sees that a reaction to a deleted comment is hopeless', async () => {
    const { client, widgets, repo } = await useClient();
    const comment = repo.openIssue().comment('maintainer', 'Oops');
    comment.delete();
    expect(await client.acknowledge(widgets, comment.nodeId).catch(isHopeless)).toBe(true);
  });

  test.each([
    [{ status: 404 }, { refused: true, hopeless: true }],
    [{ status: 403 }, { refused: true, hopeless: false }],
    [{ status: 502 }, { refused: false, hopeless: false }],
    [{ drop: true }, { refused: false, hopeless: false }],
  ])('takes a write that meets %j for %j', async (fault, meaning) => {
    const { client, widgets, repo, github } = await useClient();
    github.failOnce(/comments$/, fault);
    const error = await client.comment(widgets, repo.openIssue().number, 'Hi').catch((it) => it);
    expect({ refused: wasRefused(error), hopeless: isHopeless(error) }).toEqual(meaning);
  });
});
