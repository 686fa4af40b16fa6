import { afterEach, describe, expect, test } from '@jest/globals';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { AgentRequest } from '../../../src/agent/agent.js';
import { claudeAgent, pinnedClaude } from '../../../src/agent/claude.js';
import type { AgentEvent } from '../../../src/agent/events.js';
import { localShell } from '../../../src/process/unconfined.js';
import {
  answer,
  bash,
  call,
  costing,
  hang,
  httpError,
  refusal,
  say,
  startModel,
  turns,
  write,
  type Model,
  type Script,
} from '../../support/model.js';
import { tempDirectory } from '../../support/temp.js';
import { until } from '../../support/until.js';

const schema = z.object({ outcome: z.enum(['done', 'declined']) });
let model: Model;
afterEach(() => model.close());

/** The real CLI in an empty folder, talking to a scripted model. */
async function claude(script: Script, args = ['--permission-mode', 'acceptEdits']) {
  model = await startModel(script);
  const cwd = tempDirectory();
  const shell = localShell(model.env(tempDirectory()));
  const agent = claudeAgent({ shell, bin: pinnedClaude(), args });
  const events: AgentEvent[] = [];
  const ask = <Answer>(request: Partial<AgentRequest<Answer>> = {}) =>
    agent({ prompt: 'Fix it', cwd, onEvent: (event) => events.push(event), ...request });
  return { ask, cwd, events };
}

test('a run edits files, reports what it does, and ends with a typed answer and its cost', async () => {
  const { ask, cwd, events } = await claude(
    turns(
      costing(0.25, { ...say('Writing.'), ...write('a.txt', 'one\ntwo\n') }),
      costing(0.25, bash('cat a.txt')),
      costing(0.5, answer({ outcome: 'done' })),
    ),
  );

  const run = await ask({ schema });

  expect(run.ending).toMatchObject({ kind: 'finished', answer: { outcome: 'done' } });
  expect(run.costUsd).toBeCloseTo(1);
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('one\ntwo\n');
  expect(events.slice(0, 6)).toMatchObject([
    { type: 'session', id: run.session?.id },
    { type: 'text', text: 'Writing.' },
    { type: 'tool-call', tool: 'Write', subject: expect.stringContaining('a.txt') },
    { type: 'tool-result', failed: false },
    { type: 'tool-call', tool: 'Bash', subject: 'cat a.txt' },
    { type: 'tool-result', preview: 'one\ntwo', lines: 2 },
  ]);
});

describe('prompts', () => {
  test.each([
    ['of 200 kB', 'é long issue '.repeat(15_000).trim()],
    ['that starts with a slash', '/cost is wrong'],
    ['that starts with a dash', '--help is wrong'],
    ['that starts with a bang', '!ls is wrong'],
  ])('a prompt %s arrives as text', async (_, prompt) => {
    const { ask } = await claude(turns(say('Read.')));

    expect((await ask({ prompt })).ending).toMatchObject({ kind: 'finished', text: 'Read.' });
    expect(model.requests.map((request) => request.prompt.trim())).toEqual([prompt]);
  });

  test('a path after an @ does not pull in that file', async () => {
    const { ask } = await claude(turns());
    const file = join(tempDirectory(), 'private');
    writeFileSync(file, 'for nobody else');

    await ask({ prompt: `See @${file} please` });

    expect(model.requests[0].prompt).toBe(`See @${file} please`);
    expect(model.requests[0].conversation).not.toContain('for nobody else');
  });

  test('system prompts of 200 kB arrive, leave no file, and can change on resume', async () => {
    const { ask, cwd } = await claude(turns());
    const [first, second, third] = ['1st ', '2nd ', '3rd '].map((word) => word.repeat(50_000));

    const { session } = await ask({ appendSystemPrompt: first });
    await ask({ resume: session, systemPrompt: second, appendSystemPrompt: third });

    const seen = model.requests.map(({ system }) =>
      [first, second, third].map((text) => system.includes(text.trim())),
    );
    expect(seen).toEqual([
      [true, false, false],
      [false, true, true],
    ]);
    expect(readdirSync(cwd)).toEqual([]);
  });

  test.each([
    [' \n', 'empty'],
    ['x'.repeat(8e6), 'larger than 8 MB'],
  ])('a prompt that cannot be sent is refused at no cost (%#)', async (prompt, reason) => {
    const { ask } = await claude(turns());

    expect(await ask({ prompt })).toEqual({
      ending: { kind: 'failed', reason: expect.stringContaining(reason) },
      costUsd: 0,
    });
  });
});

describe('tools', () => {
  test('a read-only run is offered only tools that read, and cannot write', async () => {
    const { ask, cwd } = await claude(turns(write('a.txt', 'x'), answer({ outcome: 'done' })));

    await ask({ readOnly: true, schema });

    expect(model.requests[0].tools.sort()).toEqual(['Glob', 'Grep', 'Read', 'StructuredOutput']);
    expect(existsSync(join(cwd, 'a.txt'))).toBe(false);
  });

  test('each denied call is reported once', async () => {
    const { ask, events } = await claude(turns(bash('touch a'), bash('touch b')), []);

    await ask();

    expect(events.filter(({ type }) => type === 'tool-denied')).toEqual([
      { type: 'tool-denied', tool: 'Bash', subject: 'touch a' },
      { type: 'tool-denied', tool: 'Bash', subject: 'touch b' },
    ]);
  });

  test('a command cannot be sent to the background, to outlive the result', async () => {
    const { ask } = await claude(turns(call('Bash', { command: 'ls', run_in_background: true })));

    await ask();

    expect(model.requests[1].lastResult).toMatchObject({ failed: true });
  });
});

describe('sessions and money', () => {
  test('a resumed run remembers, and costs only its own part', async () => {
    const { ask } = await claude(turns(costing(1, say('Done.'))));

    const first = await ask({ prompt: 'The first task' });
    const second = await ask({ prompt: 'The second task', resume: first.session });

    expect(model.requests[1]).toMatchObject({ prompt: 'The second task', turn: 0 });
    expect(model.requests[1].conversation).toContain('The first task');
    expect(second.costUsd).toBeCloseTo(1);
    expect(second.session).toEqual({ id: first.session?.id, totalUsd: expect.closeTo(2) });
  });

  test('earlier runs are not charged again when the total kept for them is out of date', async () => {
    const { ask } = await claude(turns(costing(1, say('Done.'))));
    const { session } = await ask();

    const { costUsd } = await ask({ resume: { id: session!.id, totalUsd: 0 } });

    expect(costUsd).toBeCloseTo(1);
  });

  test('a session that is gone is named as such, and the model is not asked', async () => {
    const { ask } = await claude(turns());

    const run = await ask({ resume: { id: '11111111-1111-4111-8111-111111111111', totalUsd: 3 } });

    expect(run).toEqual({ ending: { kind: 'session-gone' }, costUsd: 0, session: undefined });
    expect(model.requests).toEqual([]);
  });

  test('a run stops at its budget, and what it spent counts', async () => {
    const { ask } = await claude(() => costing(0.6, bash('ls')));

    expect(await ask({ budgetUsd: 1 })).toMatchObject({
      ending: { kind: 'over-budget' },
      costUsd: expect.closeTo(1.2),
    });
  });

  test('a stopped run gives its cost, and can be resumed', async () => {
    const { ask } = await claude(turns(costing(0.5, bash('ls')), hang));
    const controller = new AbortController();

    const running = ask({ signal: controller.signal });
    await until(() => model.requests.length === 2);
    controller.abort();
    const stopped = await running;
    model.script = turns(costing(0.25, say('Back.')));
    const resumed = await ask({ prompt: 'Go on', resume: stopped.session });

    expect(stopped).toMatchObject({ ending: { kind: 'stopped' }, costUsd: expect.closeTo(0.5) });
    expect(resumed).toMatchObject({ ending: { text: 'Back.' }, costUsd: expect.closeTo(0.25) });
  });
});

describe('endings', () => {
  test.each([
    ['never answers', say('All done!'), 'failed', /without an answer/],
    ['keeps answering in the wrong shape', answer({ outcome: 7 }), 'failed', /structured output/i],
    ['refuses', refusal(), 'failed', /refused/],
    [
      'keeps hitting its output limit',
      { text: 'a', stopReason: 'max_tokens' as const },
      'failed',
      /output token/,
    ],
    ['finds the prompt too long', httpError(400, 'prompt is too long'), 'failed', /too long/],
    ['answers 400', httpError(400), 'rejected', /400/],
    ['answers 401', httpError(401), 'unavailable', /credential/],
    ['answers 403', httpError(403), 'unavailable', /credential/],
    ['answers 404', httpError(404), 'unavailable', /model's name/],
    ['answers 429', httpError(429), 'unavailable', /quota/],
    ['answers 500', httpError(500), 'unavailable', /later/],
    ['answers 529', httpError(529), 'unavailable', /later/],
  ])('a model that %s does not give a finished run', async (_, turn, kind, reason) => {
    const { ask } = await claude(() => turn);

    const { ending } = await ask({ schema });

    expect(ending).toMatchObject({ kind, reason: expect.stringMatching(reason) });
  });

  test("a bad argument is the host's fault, and the CLI's complaint is shown", async () => {
    const { ask } = await claude(turns(), ['--no-such-flag']);

    expect(await ask()).toEqual({
      ending: {
        kind: 'unavailable',
        reason: expect.stringContaining('--no-such-flag'),
        crashed: true,
      },
      costUsd: 0,
    });
  });
});
