import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { hostName, isAllowed } from '../../src/gateway/hosts.js';

test.each([
  ['example.com', 'example.com', true],
  ['example.com', 'a.example.com', false],
  ['example.com', 'badexample.com', false],
  ['example.com', 'example.com.evil.test', false],
  ['*.example.com', 'a.b.example.com', true],
  ['.example.com', 'a.example.com', true],
  ['*.example.com', 'example.com', false],
  ['*.example.com', 'badexample.com', false],
  ['https://example.com/simple/', 'example.com', true],
  ['example.com:8443', 'example.com', true],
  ['bücher.example', 'xn--bcher-kva.example', true],
  ['*', 'anything.test', true],
  ['*.', 'anything.test', false],
  ['', 'anything.test', false],
])('the entry %j allows %s: %s', (entry, host, allowed) => {
  expect(isAllowed([entry], host)).toBe(allowed);
});

test.each([
  ['Example.COM.', 'example.com'],
  ['0x7f.1', '127.0.0.1'],
  ['[::FFFF:10.1.1.1]', '[::ffff:a01:101]'],
  ['a`b.test', undefined],
  ['a,b.test', undefined],
  ['a'.repeat(300), undefined],
])('%s is spelt %s', (text, name) => expect(hostName(text)).toBe(name));

test('whatever a job asks for, its name is plain text, and as an entry allows itself', () => {
  const property = (text: string) => {
    const name = hostName(text);
    return name === undefined || (/^[\w.:[\]-]+$/.test(name) && isAllowed([name], name));
  };
  const texts = fc.oneof(fc.string(), fc.domain(), fc.stringMatching(/^[a1.:@-]{1,8}$/));
  fc.assert(fc.property(texts, property), { seed: 1, numRuns: 1000 });
});
