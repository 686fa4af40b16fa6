import { afterEach, expect, jest, test } from '@jest/globals';
import { Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { wantsColor } from '../../src/cli/display/color.js';
import { Display, type DisplayOptions } from '../../src/cli/display/display.js';
import type { RefineEvent } from '../../src/refine/events.js';

afterEach(() => void jest.useRealTimers());

function screen(options: Partial<DisplayOptions> & { columns?: number } = {}) {
  let written = '';
  const output = new Writable({
    write(chunk, _, done) {
      written += chunk;
      done();
    },
  });
  const display = new Display(Object.assign(output, { columns: options.columns }), {
    color: false,
    statusLine: true,
    ...options,
  });
  return { display, written: () => written };
}

function render(events: RefineEvent[], options?: Parameters<typeof screen>[0]) {
  const { display, written } = screen(options);
  events.forEach(display.show);
  display.close();
  return written();
}

const toolCall = (subject: string, preview: string, lines = 1): RefineEvent[] => [
  { type: 'tool-call', id: '1', tool: 'Bash', subject },
  { type: 'tool-result', id: '1', preview, lines, failed: false },
];

/** Events with `text` in each place where others' words can stand. */
function saying(text: string): RefineEvent[] {
  const opinion = { a: 'first', b: 'r1c1', attempts: 1, costUsd: 0 };
  const opinions = [{ ...opinion, verdict: { worse: 'first', reason: text } }];
  const match = { round: 1, holder: 'first', rival: 'r1c1', winner: 'first', opinions };
  const iterations = [{ result: 'failed' as const, reason: text, costUsd: 1 }];
  const events: RefineEvent[] = [
    { type: 'session', id: text, model: text },
    { type: 'text', text },
    { type: 'notice', text },
    ...toolCall(text, text, 12),
    { type: 'tool-denied', tool: text, subject: text },
    { type: 'agent-end', ending: 'failed', reason: text, ms: 0 },
    { type: 'command-end', command: text, output: text, passed: false, ms: 0 },
    { type: 'eliminated', loss: { kind: 'failed', reason: text } },
    { type: 'verdict', match, reason: text },
    { type: 'loop-end', outcome: { ending: 'finished', succeeded: false, iterations, costUsd: 1 } },
  ];
  return [...events, ...events.map((event) => ({ ...event, actor: 'r1c1' }))];
}

const pieces = ['word', ' ', '\n', '\t', '\r', '漢字', '🙂', 'é', 'x'.repeat(70), '\x07', '\x08'];
const codes = ['\x1b', '\x1b[2J', '\x1b]0;title\x07', '\x9b31m', '\u202e'];
const anyText = fc.string({ unit: fc.constantFrom(...pieces, ...codes), maxLength: 30 });

test("no line is wider than the terminal, and none of others' codes reach it", () => {
  const columns = fc.integer({ min: 50, max: 160 });
  const property = fc.property(anyText, columns, fc.boolean(), (text, columns, verbose) => {
    const lines = render(saying(text), { columns, verbose }).split('\n');
    expect(lines.filter((line) => stringWidth(line) > columns)).toEqual([]);
    expect(lines.join('')).not.toMatch(/[\p{Cc}\u202e]/u);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('JSON lines keep every character, with the controls escaped', () => {
  const text = codes.join('');
  const line = render([{ type: 'text', text }], { json: true }).trimEnd();
  expect(line).not.toMatch(/\p{Cc}/u);
  expect(JSON.parse(line)).toEqual({ time: expect.any(String), type: 'text', text });
});

test.each([
  [true, {}, true],
  [false, {}, false],
  [true, { NO_COLOR: '1' }, false],
  [true, { TERM: 'dumb' }, false],
])('on a terminal: %s, with %j, escape codes are written: %s', (isTTY, env, expected) => {
  const written = render(saying('hello'), { color: wantsColor({ isTTY }, env), columns: 80 });
  expect(written.includes('\x1b')).toBe(expected);
});

test('text wraps between words on a terminal, and not at all in a pipe', () => {
  const event = { type: 'text', text: 'one two three four five six' } as const;
  expect(render([event], { columns: 13 })).toBe('one two three\nfour five six\n');
  expect(render([event])).toBe('one two three four five six\n');
});

test('a tool call shares a line with the start of its result, and --verbose shows more', () => {
  const events = toolCall('ls', 'a.txt\nb.txt', 5);
  expect(render(events)).toBe('› Bash ls → a.txt (5 lines)\n');
  expect(render(events, { verbose: true })).toBe('› Bash ls\n  a.txt\n  b.txt\n  … 3 more lines\n');
});

test('parallel calls keep their own results, and one that got none is still shown', () => {
  const [call, result] = toolCall('ls', 'a.txt');
  const written = render([
    { ...call, actor: 'r1c1' },
    { type: 'tool-call', id: '1', tool: 'Read', subject: 'b.txt', actor: 'r1c2' },
    { ...result, actor: 'r1c1' },
    { type: 'agent-end', ending: 'stopped', reason: 'Interrupted', ms: 61_000, actor: 'r1c2' },
  ]);
  expect(written.split('\n')).toEqual([
    'r1c1 │ › Bash ls → a.txt',
    'r1c2 │ ✗ Read b.txt → no result',
    'r1c2 │ ✗ Interrupted (1m01s, cost unknown)',
    '',
  ]);
});

test('the status line ticks through a silence, with a row for each running challenger', () => {
  jest.useFakeTimers();
  const { display, written } = screen({ color: true, columns: 80 });
  display.show({ type: 'round', number: 2, of: 3, branch: 'evolve-first' });
  for (const actor of ['r2c1', 'r2c2', 'r2c3']) {
    display.show({ type: 'agent-start', actor, branch: `evolve-${actor}` });
  }
  display.show({ type: 'tool-call', id: '1', tool: 'Bash', subject: 'make', actor: 'r2c2' });
  display.show({ type: 'agent-end', ending: 'finished', costUsd: 1.5, ms: 0, actor: 'r2c3' });
  jest.advanceTimersByTime(64_900);
  const before = written().length;
  jest.advanceTimersByTime(100);

  expect(stripVTControlCharacters(written().slice(before)).trim().split('\n')).toEqual([
    'evolve-r2c1 · 1m05s · thinking',
    'evolve-r2c2 · 1m05s · Bash make',
    'Round 2 of 3 · 1m05s · $1.50 · evolve-first',
  ]);
  display.close();
});

test('with the status line off, time passing prints nothing', () => {
  jest.useFakeTimers();
  const { display, written } = screen({ color: true, columns: 80, statusLine: false });
  display.show({ type: 'agent-start' });
  jest.advanceTimersByTime(5000);
  expect(written()).toBe('');
});

test('a tournament ends with its table, and how to merge the winner', () => {
  const first = { name: 'first', branch: 'e-first', result: 'winner', reason: '', costUsd: 1 };
  const lost = { name: 'r1c1', result: 'unchanged', reason: 'It changed nothing', costUsd: 0.5 };
  const outcome = {
    ending: { kind: 'finished' },
    winner: { branch: 'e-first', commit: 'abcdef012', message: 'Add it\n\nWhy.', failing: [] },
    rounds: [first, lost].map((one, number) => ({ number, candidates: [one], matches: [] })),
    costUsd: 1.5,
  };
  expect(render([{ type: 'tournament-end', outcome } as RefineEvent])).toBe(`
Candidate    Cost  Result
first       $1.00  Winner
r1c1        $0.50  It changed nothing
Total       $1.50

Winner: e-first
  abcdef0 Add it
To read it:  git show e-first
To merge it: git merge e-first
`);
});
