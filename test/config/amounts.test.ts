import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseDollars } from '../../src/config/dollars.js';
import { parseDuration } from '../../src/config/duration.js';

test.each([
  ['90s', 90_000],
  ['2m', 120_000],
  ['1h30m', 5_400_000],
  ['500ms', 500],
  ['0', 0],
  [' 1.5H ', 5_400_000],
  ['2 minutes', 120_000],
])('the duration %j is %d ms', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each([
  ['30', /needs a unit, such as 30s/],
  ['', /not a duration/],
  ['1h junk', /not a duration/],
  ['-5s', /not a duration/],
  ['1,5h', /not a duration/],
  ['1h30', /not a duration/],
  ['30d', /limit of 24 days/],
])('the duration %j is refused', (text, reason) => {
  expect(() => parseDuration(text)).toThrow(reason);
});

test('hours, minutes and seconds add up', () => {
  const addsUp = fc.property(fc.nat(99), fc.nat(99), fc.nat(99), (h, m, s) => {
    expect(parseDuration(`${h}h${m}m${s}s`)).toBe(((h * 60 + m) * 60 + s) * 1000);
  });
  fc.assert(addsUp, { seed: 1 });
});

test.each([
  ['5', 5],
  ['$5', 5],
  ['2.50', 2.5],
  [' .5 ', 0.5],
])('%j is %d dollars', (text, dollars) => {
  expect(parseDollars(text)).toBe(dollars);
});

test.each(['', 'five', '-1', '1,500', '1e9', 'Infinity', '€5'])('%j is not dollars', (text) => {
  expect(() => parseDollars(text)).toThrow(/not an amount of US dollars/);
});
