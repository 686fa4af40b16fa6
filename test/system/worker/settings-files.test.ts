import { describe, expect, test } from '@jest/globals';
import { useStage } from '../../support/use-stage.js';

const [YML, YAML] = ['.github/oompa.yml', '.github/oompa.yaml'];
const HANDOFF = 'publish: handoff\n';
const CONTENTS = /\/contents\//;

const sources = ({ logs }) => logs.filter((line) => line.includes('The settings of acme/widgets'));
const addOwners = ({ github }, files, options = {}) =>
  github.addRepository('acme/.github', { files, installed: false, ...options });

async function expectHandoff(stage) {
  const issue = stage.labelledIssue();
  await stage.poll(2);
  expect([issue.comments, stage.repo.pulls]).toEqual([[], []]);
  expect(stage.items()).toMatchObject([{ phase: 'handed-off' }]);
}

describe('the spelling oompa.yaml', () => {
  test('is read', async () => {
    const stage = await useStage({ files: { [YAML]: HANDOFF } });
    await expectHandoff(stage);
    expect(sources(stage)).toEqual([expect.stringContaining(YAML)]);
  });

  test.each([
    [{ [YAML]: 'verfy: []' }, undefined, /oompa\.yaml, line 1/],
    [{ [YML]: '', [YAML]: HANDOFF }, undefined, /both \S+\.yml and \S+\.yaml\. Keep/],
    [{}, { [YML]: '', [YAML]: HANDOFF }, /both .* in the owner's/],
    [{}, { [YAML]: 'verfy: []' }, /oompa\.yaml in the owner's .* line 1/],
  ])('is named in what is wrong with %j and %j', async (files, owners, problem) => {
    const stage = await useStage({ files });
    stage.expectErrors(/Work is paused/);
    if (owners) addOwners(stage, owners);
    const issue = stage.labelledIssue();
    await stage.poll();
    expect([stage.runs, issue.comments]).toEqual([[], []]);
    expect(stage.state().pauses['acme/widgets']).toMatch(problem);
  });
});

describe("the owner's .github repository, where the App is not installed", () => {
  test.each([
    [YML, undefined],
    [YAML, '_extends: .github\n'],
  ])('has its %s read if it is public (own file: %j)', async (path, yml) => {
    const stage = await useStage({ yml });
    addOwners(stage, { [path]: HANDOFF });
    await expectHandoff(stage);
    expect(sources(stage)).toEqual([expect.stringContaining(`${path} in the owner's`)]);
  });

  test('cannot be seen if it is private, which the log says once', async () => {
    const stage = await useStage();
    addOwners(stage, { [YML]: HANDOFF }, { private: true });
    await stage.openPull();
    expect(sources(stage)).toEqual([expect.stringMatching(/defaults.*can be seen/)]);
  });

  test('costs an idle poll nothing, and is still found before new work', async () => {
    const stage = await useStage();
    await stage.poll();
    stage.github.requests.length = 0;
    addOwners(stage, { [YML]: HANDOFF });
    await stage.poll(3);
    expect(stage.github.requests.filter(({ route }) => CONTENTS.test(route))).toEqual([]);
    await expectHandoff(stage);
  });

  test('is not taken for absent while GitHub fails', async () => {
    const stage = await useStage();
    stage.expectErrors(/answered 502/);
    addOwners(stage, { [YML]: HANDOFF });
    const mend = stage.github.intercept(({ route }) =>
      CONTENTS.test(route) ? { status: 502 } : undefined,
    );
    const issue = stage.labelledIssue();
    await stage.poll();
    expect([stage.runs, issue.comments]).toEqual([[], []]);

    mend();
    await stage.poll();
    stage.github.intercept(({ route, by }) =>
      CONTENTS.test(route) && !by ? { status: 403 } : undefined,
    );
    issue.close();
    await expectHandoff(stage);
  });
});
