import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Secrets } from '../../src/text/redact.js';

const KEY = generateKeyPairSync('rsa', { modulusLength: 2048 })
  .privateKey.export({ type: 'pkcs1', format: 'pem' })
  .toString();
const TOKEN = `ghs_42_${'aB3-x.Y_9'.repeat(57)}`;
const base64 = (text) => Buffer.from(text).toString('base64');

function knowing(...values) {
  const secrets = new Secrets();
  for (const value of values) secrets.add(value);
  return secrets;
}

test('a 520-character token is hidden whole by its shape, but only our own blocks a push', () => {
  expect(TOKEN).toHaveLength(520);
  expect(knowing().redact(`Bad token ${TOKEN}.`)).toBe('Bad token [redacted].');
  expect(knowing(KEY).foundIn(TOKEN)).toBe(false);
  expect(knowing(TOKEN).foundIn(Buffer.concat([Buffer.from([0xff, 0]), Buffer.from(TOKEN)]))).toBe(
    true,
  );
});

test.each([
  ['one line of it', KEY.split('\n')[5]],
  ['a diff', KEY.replace(/^/gm, '+')],
  ['JSON', JSON.stringify({ key: KEY })],
  ['base64', base64(KEY)],
  ['wrapped base64', base64(KEY).replace(/.{76}/g, '$&\n')],
])('a private key is found and hidden in %s', (_, text) => {
  expect(knowing(KEY).foundIn(text)).toBe(true);
  expect(knowing(KEY).redact(text)).not.toMatch(/[\w+/]{64}[^]*[\w+/]{64}/);
  expect(knowing(KEY).redact(text)).toContain('[redacted]');
});

test("a key's frame, and a value too short to be a secret, match nothing", () => {
  expect(knowing(KEY, '', 'a').foundIn(`a ${KEY.split('\n')[0]}`)).toBe(false);
});

test('a secret is found wherever it stands: plain, in JSON or inside base64', () => {
  const secret = fc.stringMatching(/^[!-~]{12,80}$/, { size: 'max' });
  const holds = fc.property(
    secret,
    fc.string({ maxLength: 40, size: 'max' }),
    fc.string(),
    (value, before, after) => {
      const text = before + value + after;
      for (const form of [text, JSON.stringify(text), base64(text)])
        expect(knowing(value).foundIn(form)).toBe(true);
      expect(knowing(value).redact(text)).not.toContain(value);
    },
  );
  fc.assert(holds, { seed: 1, numRuns: 300 });
});

test('a token is forgotten well after it expires, and a lasting secret never', () => {
  let now = Date.parse('2030-01-01T00:00:00Z');
  const secrets = new Secrets(() => now);
  secrets.add('a-lasting-secret');
  secrets.add('the-first-token', { expiresAt: now + 3_600_000 });

  now += 61 * 60_000;
  secrets.add('the-second-token', { expiresAt: now + 3_600_000 });
  expect(secrets.foundIn('the-first-token')).toBe(true);

  now += 60 * 60_000;
  secrets.add('the-third-token', { expiresAt: now + 3_600_000 });
  expect(secrets.redact('the-first-token the-second-token a-lasting-secret')).toBe(
    'the-first-token [redacted] [redacted]',
  );
});

test.each([
  'highs_and_lows_of_the_price_series.py',
  'src/ghs_hazard_statements_by_category.json',
  'laughs_2024_per_episode_and_season.csv',
  'weighs_MoreThanTheLimitAllowsForIt',
  'github_pat_rotation_instructions.md',
])('the name %s is no token', (name) => {
  expect(knowing().redact(name)).toBe(name);
});

test.each(['', 'x', 'highs_and_', 'TOKEN=', '\\n', '%3A', '\u001b[1m'])(
  'each kind of token is hidden after %j',
  (before) => {
    const random = 'aB3'.repeat(12);
    for (const token of [
      `ghp_${random}`,
      `ghs_42_eyJ${random}.a-b`,
      `github_pat_${random}_${random}`,
    ]) {
      expect(knowing().redact(`${before}${token} `)).toBe(`${before}[redacted] `);
    }
  },
);
