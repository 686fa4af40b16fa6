import { expect, test } from '@jest/globals';
import { Slots } from '../../src/worker/slots.js';

/** Claims in the given order, as `[repository, labelledAt, priority]`, and says who was served when. */
function served(claims: number[][]) {
  const slots = new Slots(1);
  const order: number[] = [];
  const arrived = slots.expect();
  const held = claims.map(([repositoryId, labelledAt, priority = 0], number) =>
    slots.claim({ repositoryId, labelledAt, priority, number }, () => order.push(number)),
  );
  arrived();
  for (const number of order) held[number].end();
  return order;
}

test.each([
  [
    'the oldest label goes first',
    [
      [1, 30],
      [1, 10],
      [1, 20],
    ],
    [1, 2, 0],
  ],
  [
    'repositories take turns',
    [
      [1, 1],
      [1, 2],
      [1, 3],
      [2, 8],
      [2, 9],
    ],
    [0, 3, 1, 4, 2],
  ],
  [
    'a review goes before new work',
    [
      [1, 1],
      [2, 2],
      [1, 3, 1],
    ],
    [2, 1, 0],
  ],
])('%s', (_, claims, order) => {
  expect(served(claims)).toEqual(order);
});

test('work that must run alone waits for the slots, and holds up new claims', async () => {
  const slots = new Slots(2);
  const claim = () =>
    slots.claim({ repositoryId: 1, labelledAt: 0, priority: 0, number: 1 }, () => {});
  const first = claim();
  let during;
  const alone = slots.alone(async () => void (during = [first.granted, second.granted]));
  const second = claim();
  first.end();
  await alone;
  expect([during, second.granted]).toEqual([[false, false], true]);
});
