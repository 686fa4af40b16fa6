import { describe, expect, test } from '@jest/globals';
import { screenCommits } from '../../src/git/screen.js';
import { Secrets } from '../../src/text/redact.js';
import { makeRepository } from './repository.js';

const SECRET = `ghs_${'Ab3'.repeat(172)}`;
const secrets = new Secrets();
secrets.add(SECRET);

async function screen(commits, { first = undefined, message = undefined } = {}) {
  const { git, commit, base } = await makeRepository(first);
  let head = base;
  for (const files of commits) head = await commit(files, message);
  return screenCommits(git, secrets, head, [base]);
}

describe('the screen before a push', () => {
  test.each([
    ['no commits', []],
    ["a token that is not the worker's", [{ fixture: `ghs_${'x'.repeat(36)}` }]],
    ['a file of just the limit', [{ large: Buffer.alloc(10e6) }]],
  ])('passes %s', async (_, commits) => {
    expect(await screen(commits)).toBeUndefined();
  });

  test('does not judge what is already published', async () => {
    const first = { large: Buffer.alloc(11e6), old: SECRET };
    expect(await screen([{ b: 'new' }], { first })).toBeUndefined();
  });

  test.each([
    ['a file', [{ b: `token=${SECRET}\n` }]],
    ['a file that a later commit deletes', [{ b: SECRET }, { b: null }]],
    ['a binary file, across two reads', [{ b: `${'\0'.repeat(65_000)}${SECRET}` }]],
  ])('finds a secret in %s, and does not repeat it', async (_, commits) => {
    expect(await screen(commits)).toBe("The commits contain one of the worker's own secrets.");
  });

  test('finds a secret in a message', async () => {
    expect(await screen([{ b: 'new' }], { message: `Use ${SECRET}` })).toContain('secrets');
  });

  test('names a file that is too large, and the limit', async () => {
    expect(await screen([{ 'my data/dump.bin': Buffer.alloc(11e6) }])).toMatch(
      /^my data\/dump\.bin is 11\.0 MB.*10 MB/,
    );
  });

  test('refuses files that are too large together', async () => {
    const files = Array.from({ length: 11 }, (_, n) => [n, Buffer.alloc(9.5e6, n)]);
    expect(await screen([Object.fromEntries(files)])).toContain('100 MB');
  });
});
