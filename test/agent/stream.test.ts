import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { AgentEvent } from '../../src/agent/events.js';
import { MAX_LINE_MIB, StreamReader } from '../../src/agent/stream.js';

const line = (value: unknown) => `${JSON.stringify(value)}\n`;
const message = (type: string, block: unknown) => line({ type, message: { content: [block] } });
const said = (text: string) => message('assistant', { type: 'text', text });
const output = (content: unknown) =>
  message('user', { type: 'tool_result', tool_use_id: 't', content });

function read(stream: string, chunkBytes = 65_536) {
  const events: AgentEvent[] = [];
  const reader = new StreamReader((event) => events.push(event));
  const bytes = Buffer.from(stream);
  for (let at = 0; at < bytes.length; at += chunkBytes)
    reader.push(bytes.subarray(at, at + chunkBytes));
  reader.end();
  return events;
}

test('text arrives whole wherever the reads split it, inside a character too', () => {
  const texts = fc.array(fc.string({ unit: 'grapheme' }));
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 40 }), (texts, size) => {
      expect(read(texts.map(said).join(''), size)).toEqual(
        texts.map((text) => ({ type: 'text', text })),
      );
    }),
    { seed: 1 },
  );
});

test('reading goes on past lines that are not JSON, and events that are unknown', () => {
  const noise =
    'Warning\r\n\nnull\n[1]\n{"type":\n{"type":"new"}\n{"type":"system","subtype":"new"}\n';

  expect(read(noise + said('Still here').trim())).toEqual([{ type: 'text', text: 'Still here' }]);
});

test('a field of any other type gives no error, and no event that is malformed', () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const some = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, any]));
  const block = fc.record({
    type: fc.constantFrom('text', 'tool_use', 'tool_result'),
    ...some('text', 'id', 'name', 'input', 'content', 'tool_use_id', 'is_error'),
  });
  const event = fc.record({
    type: fc.constantFrom('system', 'assistant', 'user', 'result'),
    subtype: fc.constantFrom('init', 'api_retry', 'permission_denied', 'model_fallback'),
    message: fc.oneof(any, fc.record({ content: fc.array(fc.oneof(any, block)) })),
    ...some('session_id', 'model', 'errors', 'permission_denials', 'model_usage_since_last_result'),
  });
  fc.assert(
    fc.property(event, (event) => {
      for (const [key, value] of read(line(event)).flatMap(Object.entries)) {
        expect(typeof value).toBe({ lines: 'number', failed: 'boolean' }[key] ?? 'string');
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a line of 11 MiB gives a short preview and a count of all its lines', () => {
  const [event] = read(output(`${'x'.repeat(1023)}\n`.repeat(11 * 1024)));

  expect(event).toMatchObject({ preview: 'x'.repeat(1000), lines: 11 * 1024 });
});

test('a line past the limit is skipped with a notice', () => {
  expect(read(output('x'.repeat(MAX_LINE_MIB * 2 ** 20)) + said('After'))).toEqual([
    { type: 'notice', text: 'Skipped a line of output longer than 32 MiB' },
    { type: 'text', text: 'After' },
  ]);
});

test('output in blocks is joined', () => {
  const blocks = ['a', 'b'].map((text) => ({ type: 'text', text }));

  expect(read(output(blocks))).toMatchObject([{ preview: 'a\nb', lines: 2 }]);
});

test('a denial that only the result lists is reported', () => {
  const denial = { tool_name: 'Edit', tool_use_id: 't', tool_input: { file_path: 'a.go' } };

  expect(read(line({ type: 'result', permission_denials: [denial] }))).toEqual([
    { type: 'tool-denied', tool: 'Edit', subject: 'a.go' },
  ]);
});

test('retries and changes of model become notices', () => {
  const stream = [
    { subtype: 'api_retry', attempt: 1, max_retries: 6, error_status: 429 },
    { subtype: 'model_fallback', original_model: 'new', fallback_model: 'old' },
  ].map((event) => line({ type: 'system', ...event }));

  expect(read(stream.join(''))).toEqual([
    { type: 'notice', text: 'The model request failed (429); retry 1 of 6' },
    { type: 'notice', text: 'Switched from new to old' },
  ]);
});
