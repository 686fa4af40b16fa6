import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { draftOf } from '../../../src/state/private-file.js';
import { backupOf } from '../../../src/state/state-file.js';
import { MAX_PROMPT_CHARACTERS } from '../../../src/tasks/task.js';
import { done, obliging } from '../../support/fake-agent.js';
import { DAY_MS, spent } from '../../support/mishaps.js';
import { LABEL, saidOn } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

function commentAtLength(where, count) {
  return Array.from({ length: count }, () => where.comment('maintainer', 'x'.repeat(60_000)));
}

function inFolder({ cloneDir }, name) {
  const folder = join(cloneDir, name);
  return existsSync(folder) ? readdirSync(folder).map((entry) => join(folder, entry)) : [];
}

const longestPrompt = ({ runs }) => Math.max(...runs.map(({ prompt }) => prompt.length));

describe('a prompt stays within its limit', () => {
  test('by refusing an issue that is too long, at no cost', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    commentAtLength(issue, 9);
    await stage.poll(2);
    expect([stage.runs, spent(stage)]).toEqual([[], 0]);
    expect(saidOn(issue)).toEqual([expect.stringContaining(`${MAX_PROMPT_CHARACTERS} characters`)]);
  });

  test('by spreading long feedback over runs', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const comments = commentAtLength(pull, 10);
    await stage.poll();
    expect(stage.runs.flatMap(({ ids }) => ids)).toEqual(comments.map(({ nodeId }) => nodeId));
    expect(longestPrompt(stage)).toBeLessThanOrEqual(MAX_PROMPT_CHARACTERS);
  });

  test('when a new session needs a long issue as background', async () => {
    const stage = await useStage();
    const { pull, issue } = await stage.openPull();
    commentAtLength(issue, 10);
    await stage.loseState();
    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(longestPrompt(stage)).toBeLessThanOrEqual(MAX_PROMPT_CHARACTERS);
    expect(saidOn(pull)).toEqual([expect.stringContaining('Pushed in')]);
  });
});

describe('a push', () => {
  test('with a file over the limit is refused, and the retry is told why', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = (run) => (run.commit({ b: 'b', 'big.bin': Buffer.alloc(11e6) }), done());
    await stage.poll(2);
    expect(stage.repo.branches()).toEqual(['main']);
    expect(saidOn(issue)).toEqual([expect.stringMatching(/big\.bin.*10 MB/)]);

    stage.play = (run) => (run.sh('git rm -q big.bin'), done());
    issue.label('maintainer', LABEL);
    await stage.poll();
    expect(stage.runs[1].prompt).toContain('big.bin');
    expect(stage.repo.pulls[0].read('b')).toBe('b');
    expect(stage.repo.bare.git(['rev-list', '--objects', '--all'])).not.toContain('big.bin');
  });

  test('of files that are over the limit together is refused', async () => {
    const stage = await useStage();
    const issue = stage.labelledIssue();
    stage.play = (run) => {
      for (let n = 0; n < 11; n++) run.write({ [`${n}.bin`]: Buffer.alloc(9.5e6, n) });
      return done();
    };
    await stage.poll();
    expect(stage.repo.branches()).toEqual(['main']);
    expect(saidOn(issue)).toEqual([expect.stringContaining('100 MB')]);
  });
});

describe('nothing grows without end:', () => {
  async function aMonthLater(stage) {
    stage.github.advance(32 * DAY_MS);
    await stage.poll(2);
  }

  test('a transcript keeps only its end', async () => {
    const stage = await useStage();
    stage.play = (run) => {
      for (let n = 0; n < 200; n++) run.onEvent({ type: 'text', text: 'word '.repeat(20_000) });
      run.onEvent({ type: 'text', text: 'The last words.' });
      return obliging(run);
    };
    await stage.openPull();
    const files = inFolder(stage, 'logs').sort();
    expect(files.reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThan(11e6);
    expect(readFileSync(files[0], 'utf8')).toContain('The last words.');
  });

  test('finished work leaves nothing behind after a month, and nothing goes sooner', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    pull.merge();
    await stage.poll();
    const left = () => ['logs', 'mirrors'].map((name) => inFolder(stage, name).length);
    stage.github.advance(20 * DAY_MS);
    await stage.poll(2);
    expect([left(), spent(stage)]).toEqual([[1, 1], 0.25]);

    stage.repo.uninstall();
    await aMonthLater(stage);
    expect([left(), stage.jobs(), inFolder(stage, 'mirrors')]).toEqual([[0, 0], [], []]);
    expect(stage.state()).toEqual({
      version: 2,
      repositories: {},
      items: {},
      usedAttempts: {},
      spend: {},
      pauses: {},
    });
  });

  test('the worktree of an idle pull request goes, and is made again for feedback', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    await aMonthLater(stage);
    expect(stage.jobs()).toEqual([]);

    pull.comment('maintainer', 'Rename it.');
    await stage.poll();
    expect(saidOn(pull)).toEqual([expect.stringContaining('Pushed in')]);
  });

  test('tidying goes on while some issue has to be looked at in every poll', async () => {
    const stage = await useStage();
    await stage.openPull();
    const { number } = stage.labelledIssue();
    stage.repo.openPull({ head: 'mine', body: `Fixes #${number}`, files: { b: 'b' } });
    await stage.poll();
    // As on a real network, a read takes longer than a save.
    stage.github.settings.latencyMs = 150;
    await aMonthLater(stage);
    expect([inFolder(stage, 'logs'), stage.jobs()]).toEqual([[], []]);
  });

  test('the pause of a repository ends when it is no longer served', async () => {
    const stage = await useStage({ yml: 'verfy: []\n' });
    stage.expectErrors(/unknown key/);
    await stage.poll();
    expect(Object.keys(stage.state().pauses)).toEqual(['acme/widgets']);
    stage.repo.uninstall();
    await aMonthLater(stage);
    expect(stage.state().pauses).toEqual({});
  });
});

describe('while the state cannot be saved', () => {
  /** A folder in the way of the draft fails every save, as a full disk does, for root too. */
  function blockSaves(stage) {
    stage.expectErrors(/Could not save/);
    const draft = draftOf(backupOf(stage.statePath));
    mkdirSync(draft);
    return () => rmdirSync(draft);
  }

  test('no run starts, the file stays whole, and the log says why', async () => {
    const stage = await useStage();
    await stage.openPull();
    const before = stage.state();
    const unblock = blockSaves(stage);
    const issue = stage.labelledIssue();
    await stage.poll(2);
    expect([stage.runs, stage.state(), saidOn(issue)]).toEqual([[], before, []]);
    expect(stage.logs.join('')).toContain(`Could not save ${stage.statePath}`);

    unblock();
    await stage.poll();
    expect([stage.repo.pulls.length, spent(stage)]).toEqual([2, 0.5]);
  });

  test('feedback does not use up its tries, however long that lasts', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    const unblock = blockSaves(stage);
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(8);
    expect(stage.runs).toEqual([]);

    unblock();
    await stage.poll(2);
    expect(saidOn(pull)).toEqual([expect.stringContaining('Pushed in')]);
  });

  test('a run that has finished is not paid for again', async () => {
    const stage = await useStage();
    const { pull } = await stage.openPull();
    let unblock;
    stage.play = (run) => ((unblock ??= blockSaves(stage)), obliging(run));
    pull.comment('maintainer', 'Rename it.');
    await stage.poll(2);
    unblock();
    await stage.poll(2);
    expect([stage.runs.length, saidOn(pull).length, spent(stage)]).toEqual([1, 1, 0.5]);
  });
});
