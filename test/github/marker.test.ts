import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { marked, readMarker } from '../../src/core/marker.js';

const runs = { seed: 1, numRuns: 300 };
const id = fc.stringMatching(/^[\w=+/-]{1,30}(:[a-z0-9-]{1,12})?$/);
const said = fc.record({ key: id, answers: fc.array(id) });
const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  said.map((other) => marked(other, '')),
);

test('a marker reads back as it was written, whatever follows it', () => {
  const readsBack = (marker, rest) => expect(readMarker(marked(marker, rest))).toEqual(marker);
  fc.assert(fc.property(said, text, readsBack), runs);
});

test('a marker that does not open the text does not count', () => {
  const before = fc.oneof(fc.constantFrom('> ', '\n', '```\n'), fc.string({ minLength: 1 }));
  const ignored = (start, marker) => expect(readMarker(start + marked(marker, ''))).toBeUndefined();
  fc.assert(fc.property(before, said, ignored), runs);
});

test('a marker that is cut short does not count', () => {
  const ignored = (marker, cut) => {
    const whole = marked(marker, '').trimEnd();
    expect(readMarker(whole.slice(0, cut % whole.length))).toBeUndefined();
  };
  fc.assert(fc.property(said, fc.nat(), ignored), runs);
});
