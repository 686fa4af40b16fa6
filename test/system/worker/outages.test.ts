import { expect, test } from '@jest/globals';
import { LABEL } from '../../support/stage.js';
import { useStage } from '../../support/use-stage.js';

/** Twenty repositories, whose queries get a 502 for as long as `fails` says so. */
async function fleet(fails) {
  const stage = await useStage();
  stage.expectErrors(/Bad Gateway|keep failing/);
  const { github } = stage;
  for (let n = 1; n < 20; n++) github.addRepository(`acme/other-${n}`, { files: {} });
  const mend = github.intercept((request) =>
    request.kind === 'graphql' && fails(request, github.repositories) ? { status: 502 } : undefined,
  );
  async function queriesIn(polls) {
    const counts = [];
    while (counts.length < polls) {
      await stage.poll();
      counts.push(github.requests.splice(0).filter(({ status }) => status === 502).length);
    }
    return counts;
  }
  return { stage, mend, queriesIn };
}

test.each([
  ['every query', () => true],
  ["the poll's query", ({ route }) => route === 'Poll'],
])('when %s fails, a few are sent, after growing waits', async (_, fails) => {
  const { stage, mend, queriesIn } = await fleet(fails);
  expect(await queriesIn(10)).toEqual([9, 9, 9, 0, 9, 0, 0, 0, 9, 0]);
  expect(Object.keys(stage.state().pauses)).toEqual(['GitHub queries for acme']);

  mend();
  stage.labelledIssue();
  await stage.poll(8);
  expect([stage.repo.pulls.length, stage.state().pauses]).toEqual([1, {}]);
  stage.github.requests.length = 0;
  await stage.poll();
  expect(stage.github.requests.filter(({ route }) => route === 'Poll')).toHaveLength(1);
});

test.each([[[0]], [[0, 1]], [[3, 15]]])(
  'when repositories %j fail their queries, the rest go on, and those wait',
  async (broken) => {
    const { stage, queriesIn } = await fleet(({ input }, all) =>
      broken.some((index) => input.variables.ids?.includes(all[index].nodeId)),
    );
    const sound = stage.github.addRepository('acme/sound');
    stage.github.repositories[19].uninstall();
    sound.openIssue({ labels: [LABEL] });
    const counts = await queriesIn(8);
    expect(sound.pulls).toHaveLength(1);
    expect(counts.slice(-2)).toEqual([0, 0]);
  },
);
