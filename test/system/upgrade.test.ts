import { describe, expect, test } from '@jest/globals';
import { done, replying, type Play } from '../support/fake-agent.js';
import { HOUR_MS, spent } from '../support/mishaps.js';
import { LABEL, saidOn, statusesOn } from '../support/stage.js';
import { useStage } from '../support/use-stage.js';
import { afterScene, CHECK, WORKFLOW, type SceneName } from '../upgrade/scenes.js';

const RUN_USD = 0.25;

/** Commits whatever it finds in its folder, with a file of its own. */
const finishing: Play = (run) => {
  if (run.task === 'probe') return { costUsd: 0 };
  run.commit({ 'rest.txt': 'the rest\n' });
  return run.task === 'feedback' ? replying(run) : done();
};

async function upgradeAfter(scene: SceneName) {
  const stage = await afterScene(scene, useStage);
  const spentBefore = spent(stage);
  const [issue] = stage.repo.issues;
  const paidRuns = () => stage.runs.filter(({ task }) => task !== 'probe');
  stage.play = finishing;
  expect(stage.state().version).toBe(1);

  /** Lets the present worker go on, and checks what must hold after any upgrade. */
  async function carryOn({ runs, pulls = 1 }: { runs: number; pulls?: number }) {
    await stage.poll(2);
    expect(paidRuns()).toHaveLength(runs);
    expect(stage.repo.pulls).toHaveLength(pulls);
    expect(spent(stage)).toBeCloseTo(spentBefore + runs * RUN_USD);
    expect(statusesOn(issue).length).toBeLessThanOrEqual(1);
    expect(stage.github.refUpdates.filter(({ forced }) => forced)).toEqual([]);
    return stage.repo.pulls[0];
  }
  return { stage, issue, carryOn, paidRuns };
}

describe('an issue that the released worker left', () => {
  test.each(['queued', 'starting', 'status-unconfirmed'])('%s is implemented', async (scene) => {
    const { issue, carryOn } = await upgradeAfter(scene);
    expect((await carryOn({ runs: 1 })).read('rest.txt')).toBeDefined();
    expect(statusesOn(issue)).toHaveLength(1);
  });

  test.each(['mid-run', 'outage'])(
    'at %s goes on in its session, with its files',
    async (scene) => {
      const { carryOn, paidRuns } = await upgradeAfter(scene);
      expect((await carryOn({ runs: 1 })).read('draft.txt')).toBe('half\n');
      expect(paidRuns()[0].resume).toMatchObject({ id: 'session-1' });
    },
  );

  test.each([
    'finished',
    'question-answered',
    'collected',
    'verified',
    'push-unconfirmed',
    'pushed',
    'pull-unconfirmed',
    'pull-lost',
  ])('at %s gets one pull request, and no further run', async (scene) => {
    const { stage, carryOn } = await upgradeAfter(scene);
    const pull = await carryOn({ runs: 0 });
    expect(pull).toMatchObject({ head: 'ai/issue-1', title: 'Fix the widget', draft: false });
    expect([pull.read('a.txt'), pull.commits().length]).toEqual(['two\n', 1]);
    expect(pull.body).toContain(`\`${CHECK}\`: passed`);
    expect(stage.repo.branches().sort()).toEqual(['ai/issue-1', 'main']);
  });

  test('in a repair is repaired, and not implemented again', async () => {
    const { stage, carryOn } = await upgradeAfter('mid-repair');
    stage.play = (run) => (run.sh('git rm -q bug'), run.commit({}), done({ text: 'Mended.' }));
    const pull = await carryOn({ runs: 1 });
    expect([pull.read('a.txt'), pull.read('bug'), pull.draft]).toEqual(['two\n', undefined, false]);
  });

  test('in a tournament has its challenger judged, and not made again', async () => {
    const { stage, carryOn } = await upgradeAfter('tournament');
    stage.play = (run) => {
      const [a] = run.prompt.split('\n<B>\n');
      return { answer: { worse: a.includes('★') ? 'B' : 'A', reason: 'It has no star.' } };
    };
    expect((await carryOn({ runs: 2 })).read('a.txt')).toBe('two ★\n');
    expect(stage.runs.map(({ task }) => task)).toEqual(['judge', 'judge']);
  });

  test.each(['question', 'question-owed'])(
    'at %s asks once, and waits for the answer',
    async (scene) => {
      const { issue, carryOn } = await upgradeAfter(scene);
      await carryOn({ runs: 0, pulls: 0 });
      issue.comment('maintainer', 'Two.');
      expect((await carryOn({ runs: 1 })).read('draft.txt')).toBe('half\n');
      expect(saidOn(issue)).toEqual([expect.stringContaining('Two or three?')]);
    },
  );

  test.each([
    ['run-cap', LABEL],
    ['failed', 'ai-failed'],
    ['failing', 'ai-failed'],
  ])('at %s says so once, and goes on from its work when labelled again', async (scene, label) => {
    const { stage, issue, carryOn } = await upgradeAfter(scene);
    await carryOn({ runs: 0, pulls: 0 });
    expect(issue.labels).toEqual([label]);
    stage.relabel(issue);
    expect((await carryOn({ runs: 1 })).read('draft.txt')).toBe('half\n');
    expect(saidOn(issue)).toHaveLength(1);
  });

  test.each(['handoff', 'handoff-pushed'])(
    'at %s is handed off once, in silence',
    async (scene) => {
      const { stage, issue, carryOn } = await upgradeAfter(scene);
      await carryOn({ runs: 0, pulls: 0 });
      const note = JSON.parse(stage.repo.read('note.json', 'ai/notes/issue-1'));
      expect(note.changes).toMatchObject([{ head: stage.repo.tip('ai/issue-1') }]);
      expect(stage.items()).toMatchObject([{ phase: 'handed-off' }]);
      expect(issue.comments).toEqual([]);
    },
  );
});

describe('a pull request that the released worker left', () => {
  test('open is looked after until it is merged', async () => {
    const { stage, carryOn, paidRuns } = await upgradeAfter('open');
    const pull = await carryOn({ runs: 0 });
    pull.comment('maintainer', 'Add the rest.');
    await carryOn({ runs: 1 });
    expect(paidRuns()[0].resume).toMatchObject({ id: 'session-1' });
    expect([pull.commits().length, saidOn(pull).length]).toEqual([2, 1]);

    pull.merge();
    await stage.poll(2);
    expect([stage.items(), stage.jobs()]).toEqual([[], []]);
  });

  test.each([
    ['feedback-finished', 2],
    ['feedback-push-unconfirmed', 2],
    ['feedback-pushed', 2],
    ['feedback-rebased', 3],
    ['reply-owed', 2],
    ['reply-unconfirmed', 2],
  ])('at %s gets its commit and one reply, with no further run', async (scene, commits) => {
    const { carryOn } = await upgradeAfter(scene);
    const pull = await carryOn({ runs: 0 });
    expect([pull.read('b.txt'), pull.commits().length]).toEqual(['renamed\n', commits]);
    expect(saidOn(pull.threads[0])).toEqual([expect.stringContaining(pull.headOid.slice(0, 7))]);
    expect(saidOn(pull)).toEqual([]);
  });

  test('with an answer that changed nothing gets that answer, and no commit', async () => {
    const { carryOn } = await upgradeAfter('feedback-answered');
    const pull = await carryOn({ runs: 0 });
    expect(pull.commits()).toHaveLength(1);
    expect(saidOn(pull.threads[0])).toEqual([expect.stringContaining('Done as asked.')]);
  });

  test('stopped stays so until it is labelled again', async () => {
    const { stage, issue, carryOn } = await upgradeAfter('stopped');
    const pull = await carryOn({ runs: 0 });
    stage.relabel(issue);
    await carryOn({ runs: 1 });
    expect([saidOn(pull).length, saidOn(pull.threads[0]).length]).toEqual([1, 1]);
  });

  test('with a refused push keeps the work until it is labelled again', async () => {
    const { stage, issue, carryOn } = await upgradeAfter('blocked');
    const pull = await carryOn({ runs: 0 });
    stage.github.installation('acme').permissions.workflows = 'write';
    // Only a new token has the new permission.
    stage.github.advance(HOUR_MS);
    stage.relabel(issue);
    await carryOn({ runs: 1 });
    expect(pull.read(WORKFLOW)).toBe('on: push\n');
    expect([saidOn(pull).length, saidOn(pull.threads[0]).length]).toEqual([1, 1]);
  });

  test('in a merge keeps the conflicts that were already resolved', async () => {
    const { stage, carryOn } = await upgradeAfter('merging');
    const parents = `${stage.repo.pulls[0].headOid} ${stage.repo.tip()}\n`;
    stage.play = (run) => (run.write({ 'b.txt': 'both\n' }), { answer: { text: 'Kept both.' } });
    const pull = await carryOn({ runs: 1 });
    expect(stage.repo.bare.git(['log', '-1', '--format=%P', pull.headOid])).toBe(parents);
    const files = ['a.txt', 'b.txt', 'c.txt'].map((path) => pull.read(path));
    expect(files).toEqual(['both\n', 'both\n', 'new\n']);
    expect(saidOn(pull)).toEqual([expect.stringContaining('Kept both.')]);
  });
});
