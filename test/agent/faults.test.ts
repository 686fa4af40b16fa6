import { expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { claudeAgent, type ClaudeOptions } from '../../src/agent/claude.js';
import { parseDuration } from '../../src/config/duration.js';
import { localShell } from '../../src/process/unconfined.js';
import { replyToEach, stubClaude, type Behaviour } from '../support/stub-claude.js';
import { tempDirectory } from '../support/temp.js';
import { until } from '../support/until.js';

async function stub(behaviour: Behaviour, options: Partial<ClaudeOptions> = {}) {
  const cwd = tempDirectory();
  const bin = await stubClaude(tempDirectory(), behaviour);
  const shell = localShell({ PATH: '/usr/bin:/bin' });
  return {
    agent: claudeAgent({ shell, bin, args: [], ...options }),
    task: { prompt: 'Fix it', cwd },
  };
}

function isRunning(pid: string) {
  return /^[^Z]/.test(
    spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim(),
  );
}

test('a CLI that prints its result and stays is stopped with its children, and has finished', async () => {
  const shell = 'nohup sleep 3600 >/dev/null 2>&1 & echo $! > pid';
  const { agent, task } = await stub({ shell, fault: 'linger', costUsd: 2 }, { lingerMs: 50 });

  expect(await agent(task)).toMatchObject({ ending: { kind: 'finished' }, costUsd: 2 });
  await until(() => !isRunning(readFileSync(join(task.cwd, 'pid'), 'utf8').trim()));
});

test.each([
  [{ silenceMs: 200 }, 'The agent was stopped after a silence of 0.2 s.'],
  [{ timeoutMs: 200 }, 'The run reached its time limit of 0.2 s.'],
])('a CLI that goes silent is stopped by %j', async (limit, reason) => {
  const { agent, task } = await stub({ fault: 'silence' }, limit);

  expect((await agent(task)).ending).toEqual({ kind: 'failed', reason });
});

test('the longest time limit that can be set does not fire at once', async () => {
  const { agent, task } = await stub({ delayMs: 50 }, { timeoutMs: parseDuration('24d') });

  expect((await agent(task)).ending.kind).toBe('finished');
});

test('a CLI that crashes leaves its session, its complaint and an unknown cost', async () => {
  const { agent, task } = await stub({ fault: 'crash' });

  expect(await agent(task)).toEqual({
    ending: {
      kind: 'unavailable',
      reason: expect.stringContaining('The stub crashed.'),
      crashed: true,
    },
    costUsd: undefined,
    session: { id: expect.any(String), totalUsd: 0 },
  });
});

test("a missing executable is the host's fault, and costs nothing", async () => {
  const { agent, task } = await stub({}, { bin: '/no/such/claude' });

  expect(await agent(task)).toEqual({
    ending: {
      kind: 'unavailable',
      reason: expect.stringContaining('/no/such/claude'),
      crashed: true,
    },
    costUsd: 0,
  });
});

test('a run that is stopped before it starts runs nothing', async () => {
  const { agent, task } = await stub({});

  const run = await agent({ ...task, signal: AbortSignal.abort() });

  expect(run).toEqual({ ending: { kind: 'stopped' }, costUsd: 0 });
});

test('output that is not JSON does not keep a run from finishing', async () => {
  const { agent, task } = await stub({ lines: ['Warning!', '{"type":'], text: "It's done" });

  expect((await agent(task)).ending).toMatchObject({ kind: 'finished', text: "It's done" });
});

test('a result that says both "success" and "is_error" is a failure', async () => {
  const { agent, task } = await stub({ text: 'Broken', result: { is_error: true } });

  expect((await agent(task)).ending).toEqual({ kind: 'failed', reason: 'Broken' });
});

test('an answer that the CLI lets through is still checked against the schema', async () => {
  const { agent, task } = await stub({ answer: { worse: 'C' } });

  const { ending } = await agent({ ...task, schema: z.object({ worse: z.enum(['A', 'B']) }) });

  expect(ending).toEqual({ kind: 'failed', reason: expect.stringMatching(/wrong shape.*worse/s) });
});

test.each([
  [5, 2],
  [1, 1],
])('a total of $%d after an earlier $3 is a cost of $%d', async (totalUsd, costUsd) => {
  const { agent, task } = await stub({ costUsd: totalUsd });

  const run = await agent({ ...task, resume: { id: 'earlier', totalUsd: 3 } });

  expect(run).toMatchObject({ costUsd, session: { id: 'earlier', totalUsd } });
});

test('the schema reaches the CLI, so that a stub can reply to each id in it', async () => {
  const cases = [{ when: '"replies"', answer: replyToEach('answered', "It's so") }];
  const { agent, task } = await stub({ cases });
  const reply = z.object({ id: z.enum(['c1', 'r2']), action: z.string(), text: z.string() });

  const { ending } = await agent({ ...task, schema: z.object({ replies: z.array(reply) }) });

  expect(ending).toMatchObject({
    answer: { replies: [{ id: 'c1', text: "It's so" }, { id: 'r2' }] },
  });
});
