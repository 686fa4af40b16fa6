import { expect, test } from '@jest/globals';
import { isAllowed } from '../../../src/gateway/hosts.js';
import { done, obliging } from '../../support/fake-agent.js';
import { saidOn } from '../../support/stage.js';
import { until } from '../../support/until.js';
import { useStage } from '../../support/use-stage.js';

/** In these stories `fetch FILE` connects to each host in that file, and fails if one is refused. */
async function withGateway(yml: string, files: Record<string, string>, { isPrivate = true } = {}) {
  const stage = await useStage({ yml, files });
  Object.assign(stage.repo, { private: isPrivate });
  const requests = [];
  const story = { stage, requests, restart, failed: [], before: undefined };
  async function restart() {
    await stage.stop();
    await stage.worker();
    const { start } = stage.executor;
    stage.executor.onlyGateway = true;
    stage.executor.start = async (request) => {
      requests.push(request);
      const runner = await start(request);
      const shell = async (command, options) => {
        const file = /^fetch (\S+)/.exec(command.argv.at(-1))?.[1];
        if (!file) return runner.shell(command, options);
        await story.before?.(file, request);
        const ran = await runner.shell({ ...command, argv: ['cat', file] });
        const passed = (ran.stdout.match(/\S+/g) ?? []).every((host) => reach(request, host));
        if (!passed) story.failed.push(file);
        return { ...ran, stdout: '', exitCode: passed ? 0 : 1 };
      };
      return { ...runner, shell };
    };
  }
  await restart();
  return story;
}

function reach({ network }, host: string): boolean {
  const allowed = !network || isAllowed(network.allowed(), host);
  (allowed ? network?.onReached : network.onRefused)?.(host);
  return allowed;
}

const YML = 'setup: [fetch deps]\nverify: [fetch tools]\n';
const FILES = { deps: 'registry.test', tools: 'tools.test' };

test('hosts are learnt on the default branch, from an empty cache once, and outlast a restart', async () => {
  const { stage, requests, restart } = await withGateway(YML, FILES);
  const { pull } = await stage.openPull();
  expect([pull.draft, saidOn(pull)]).toEqual([false, []]);

  await restart();
  stage.repo.commit('maintainer', { files: { deps: 'mirror.test' } });
  const { implementation } = await stage.openPull();

  expect(implementation.prompt).toContain('`registry.test`, `tools.test`, `mirror.test`');
  const filling = requests.filter(({ fillsCache }) => fillsCache);
  expect(filling.map(({ coldCache }) => coldCache)).toEqual([true, false]);
});

test("the base's checks do not delay the agent, and a change that gets to a host first is checked again", async () => {
  const story = await withGateway(YML, FILES);
  story.before = async (file, { fillsCache }) => {
    if (file === 'tools' && fillsCache) await until(() => story.failed.length > 0);
  };

  const { issue, pull } = await story.stage.openPull();

  expect(story.failed).toEqual(['tools']);
  expect([pull.draft, saidOn(issue), saidOn(pull)]).toEqual([false, [], []]);
});

test('a host that only the change uses is refused, named once, and pays for no repair', async () => {
  const { stage } = await withGateway(YML, FILES);
  stage.play = (run) => (run.commit({ tools: 'elsewhere.test' }), done());
  const issue = stage.labelledIssue();
  await stage.poll();
  const [pull] = stage.repo.pulls;

  expect([stage.runs.length, pull.draft]).toEqual([1, true]);
  expect(pull.body).toContain('the sandbox kept it from `elsewhere.test`');

  stage.play = obliging;
  pull.comment('maintainer', 'Please rename it.');
  await stage.poll();

  expect(stage.runs).toHaveLength(2);
  expect(stage.runs[1].prompt).toContain('Hosts that it has refused: `elsewhere.test`');
  const told = [...saidOn(issue), ...saidOn(pull)].filter((text) => text.includes('network:'));
  expect(told).toEqual([expect.stringContaining('- "elsewhere.test"')]);
});

test("what the agent's own commands are refused is named too", async () => {
  const { stage, requests } = await withGateway('', {});
  stage.play = (run) => (reach(requests.at(-1), 'paste.test'), obliging(run));
  const { issue, pull } = await stage.openPull();
  expect([...saidOn(issue), ...saidOn(pull)]).toEqual([expect.stringContaining('`paste.test`')]);
});

test.each([
  ['`network` names it', 'network: ["*.cdn.test"]', true],
  ['`network` is *', 'network: "*"', true],
  ['the repository is public', '', false],
])('another host is reached if %s', async (_, line, isPrivate) => {
  const { stage } = await withGateway(YML + line, FILES, { isPrivate });
  stage.play = (run) => (run.commit({ tools: 'eu.cdn.test' }), done());
  expect((await stage.openPull()).pull.draft).toBe(false);
});
