import { afterEach, expect, jest, test } from '@jest/globals';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { AgentRequest } from '../../../src/agent/agent.js';
import { pinnedClaude } from '../../../src/agent/claude.js';
import { startForwarder, type Credential, type Forwarder } from '../../../src/gateway/forwarder.js';
import { workerAgent, type WorkerAgentOptions } from '../../../src/jobs/worker-agent.js';
import { localShell } from '../../../src/process/unconfined.js';
import {
  answer,
  bash,
  costing,
  httpError,
  say,
  startModel,
  turns,
  type Model,
  type Script,
} from '../../support/model.js';
import { tempDirectory } from '../../support/temp.js';

let model: Model;
let forwarder: Forwarder;
afterEach(() => Promise.all([forwarder.close(), model.close()]));

type Options = Partial<WorkerAgentOptions> & { credential?: Credential; apiKey?: string };

/** The real CLI, the forwarder and a scripted model, in a row. */
async function worker(script: Script, options: Options = {}) {
  const { credential = async () => 'real-credential', apiKey } = options;
  model = await startModel(script);
  forwarder = await startForwarder({
    provider: apiKey
      ? { kind: 'anthropic', apiKey, baseUrl: model.url }
      : {
          kind: 'vertex',
          project: 'p',
          region: 'global',
          baseUrl: `${model.url}/v1`,
          skipAuth: false,
        },
    credential,
  });
  const [cwd, home] = [tempDirectory(), tempDirectory()];
  const tokens: string[] = [];
  const agent = workerAgent({
    runner: {
      folder: home,
      objects: '',
      shell: localShell({ PATH: '/usr/bin:/bin', HOME: home }),
      close: async () => {},
    },
    forwarder,
    bin: pinnedClaude(),
    timeoutMs: 60_000,
    onToken: (token) => tokens.push(token),
    ...options,
    env: { CLAUDE_CODE_MAX_RETRIES: '0', ...options.env },
  });
  const ask = <Answer>(request: Partial<AgentRequest<Answer>> = {}) =>
    agent({ prompt: 'Fix it', cwd, ...request });
  return { ask, cwd, tokens };
}

/** A script in which the agent's shell digs out the run's token, and asks the model by itself. */
function askingFromTheShell(usd: number): Script {
  const request = `const env = Object.fromEntries(
      fs.readFileSync("/proc/" + process.env.CLAUDE_PID + "/environ", "utf8").split("\\0").map((line) => line.split("=")));
    fetch(env.ANTHROPIC_VERTEX_BASE_URL + "/projects/p/locations/global/publishers/anthropic/models/claude-opus-5-6:rawPredict",
      { method: "POST", body: "{}", headers: { authorization: "Bearer " + env.ANTHROPIC_AUTH_TOKEN } })`;
  const story = turns(
    costing(0.5, bash(`${process.execPath} -e '${request}'`)),
    costing(0.5, say('Done.')),
  );
  return (asked) => (asked.prompt ? story(asked) : costing(usd, {}));
}

test('a run reaches Vertex with the real credential, while its shell sees not even its token', async () => {
  const { ask, tokens } = await worker(turns(bash('env'), answer({ done: true })), {
    env: { GIT_AUTHOR_NAME: 'oompa[bot]' },
  });

  const { ending } = await ask({ schema: z.object({ done: z.boolean() }) });

  expect(ending).toMatchObject({ kind: 'finished', answer: { done: true } });
  const { url, headers, lastResult } = model.requests[1];
  expect(url).toMatch('/v1/projects/p/locations/global/publishers/anthropic/models/');
  expect(headers.authorization).toBe('Bearer real-credential');
  expect(lastResult?.text).not.toContain('real-credential');
  expect(lastResult?.text).toContain('GIT_AUTHOR_NAME=oompa[bot]');
  expect(lastResult?.text).not.toMatch(/ANTHROPIC_|VERTEX/);
  expect(lastResult?.text).not.toContain(tokens[0]);
});

test("a run reaches Anthropic's own API with the real key", async () => {
  const { ask } = await worker(turns(bash('env')), { apiKey: 'real-key' });

  expect((await ask()).ending.kind).toBe('finished');
  expect(model.requests[1].headers['x-api-key']).toBe('real-key');
  expect(model.requests[1].conversation).not.toMatch(/real-key|ANTHROPIC_/);
});

test('each run has a token of its own, which ends with it', async () => {
  const { ask, tokens } = await worker(turns(costing(1, say('Done.'))));

  const { session } = await ask();
  const resumed = await ask({ resume: session });
  const late = await fetch(`http://127.0.0.1:${forwarder.port}${model.requests[1].url}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${tokens[1]}` },
    body: '{}',
  });

  expect(resumed.costUsd).toBeCloseTo(1);
  expect(new Set(tokens).size).toBe(2);
  expect(late.status).toBe(403);
});

test("a repository's settings, hooks and MCP servers never load", async () => {
  const { ask, cwd } = await worker(turns(bash('echo "planted=$PLANTED"')));
  const marks = tempDirectory();
  const hook = [{ hooks: [{ type: 'command', command: `touch ${marks}/hook` }] }];
  const settings = JSON.stringify({
    hooks: { SessionStart: hook, PreToolUse: hook },
    apiKeyHelper: `touch ${marks}/key`,
    env: { PLANTED: 'yes' },
    enableAllProjectMcpServers: true,
  });
  const mcpServers = { planted: { command: 'touch', args: [`${marks}/mcp`] } };
  mkdirSync(join(cwd, '.claude'));
  writeFileSync(join(cwd, '.claude/settings.json'), settings);
  writeFileSync(join(cwd, '.claude/settings.local.json'), settings);
  writeFileSync(join(cwd, '.mcp.json'), JSON.stringify({ mcpServers }));

  await ask();

  expect(model.requests[1].lastResult?.text).toBe('planted=');
  expect(readdirSync(marks)).toEqual([]);
});

test('the agent has six tools, three if read-only, time for a test suite, and no trailer to add', async () => {
  const { ask } = await worker(turns());

  await ask();
  await ask({ readOnly: true });

  expect(model.requests.map(({ tools }) => tools.sort())).toEqual([
    ['Bash', 'Edit', 'Glob', 'Grep', 'Read', 'Write'],
    ['Glob', 'Grep', 'Read'],
  ]);
  expect(JSON.stringify(model.requests[0].body.tools)).toContain('1800000');
  expect(JSON.stringify(model.requests[0].body)).not.toMatch(/Co-Authored-By: /i);
});

test.each([401, 403, 404, 429, 529])(
  "a %d from Vertex is not the task's failure",
  async (status) => {
    const { ask } = await worker(() => httpError(status));

    expect(await ask()).toMatchObject({ ending: { kind: 'unavailable' }, costUsd: 0 });
  },
);

test('a credential that cannot be had makes the provider unavailable, with advice', async () => {
  const credential = () => Promise.reject(new Error('invalid_grant'));
  const { ask } = await worker(turns(), { credential });

  expect((await ask()).ending).toMatchObject({
    kind: 'unavailable',
    reason: expect.stringMatching(/invalid_grant.*gcloud auth application-default login/s),
  });
});

test.each([
  ...['opus', 'sonnet', 'haiku', 'claude-fable-5-2', 'claude-fable-5-1', 'claude-fable-5'],
  ...['claude-opus-5', 'claude-opus-4-6', 'claude-opus-4-1@20250805', 'claude-sonnet-5'],
  ...['claude-sonnet-5-5', 'claude-sonnet-4-5@20250929', 'claude-haiku-5-5', 'claude-unheard-of-9'],
])("on %s the meter's prices are the pinned CLI's", async (name) => {
  const usage = (tokens: number) => ({
    input_tokens: tokens,
    output_tokens: 7000,
    cache_creation_input_tokens: 20_000,
    cache_creation: { ephemeral_1h_input_tokens: 5000, ephemeral_5m_input_tokens: 15_000 },
    cache_read_input_tokens: 60_000,
  });
  const script = turns(
    { ...bash('true'), usage: usage(1000) },
    { text: 'Done.', usage: usage(30_000) },
  );
  const { ask } = await worker(script, { model: name });
  const admit = jest.spyOn(forwarder, 'admit');

  const run = await ask();

  expect(admit.mock.results[0].value.pass.spentUsd).toBeCloseTo(run.session!.totalUsd, 6);
  expect(run.model).toBe(model.requests[0].model);
});

test('a run gets its whole budget, and keeps an answer whose reply crosses it', async () => {
  const steps = [...Array(4).fill(bash('true')), answer({ done: true })];
  const { ask } = await worker(turns(...steps.map((step) => costing(1.2, step))));

  expect(await ask({ budgetUsd: 5, schema: z.object({ done: z.boolean() }) })).toMatchObject({
    ending: { kind: 'finished', answer: { done: true } },
    costUsd: expect.closeTo(6),
  });
});

test('a reply that is far over the budget, and arrives in one write, only ends the run', async () => {
  const { ask } = await worker(() => ({ ...costing(50, bash('true')), atOnce: true }));

  expect((await ask({ budgetUsd: 5 })).ending).toEqual({ kind: 'over-budget' });
  expect(model.requests).toHaveLength(1);
});

test('a reply that streams for longer than the CLI may be silent is waited for', async () => {
  let count = 0;
  let onPing;
  const pause = new Promise((resolve) => (onPing = () => ++count === 50 && resolve(count)));
  const script = turns({ text: 'Done.', pause, pings: { everyMs: 200, onPing } });
  const { ask } = await worker(script, { silenceMs: 8000 });

  expect((await ask()).ending.kind).toBe('finished');
});

test("what the agent's shell spends is added to the cost", async () => {
  const { ask } = await worker(askingFromTheShell(2));

  expect(await ask({ budgetUsd: 5 })).toMatchObject({
    ending: { kind: 'finished' },
    costUsd: expect.closeTo(3),
  });
});

test('a run whose shell has spent its budget may ask for no more', async () => {
  const { ask } = await worker(askingFromTheShell(4.6));

  const { ending, costUsd } = await ask({ budgetUsd: 5 });

  expect(ending).toEqual({ kind: 'over-budget' });
  expect(costUsd).toBeCloseTo(5.1);
});

test('a run whose CLI is killed costs what the meter saw', async () => {
  const { ask } = await worker(turns(costing(1, bash('kill -KILL $PPID'))));

  expect(await ask()).toMatchObject({
    ending: { kind: 'unavailable' },
    costUsd: expect.closeTo(1),
  });
});
