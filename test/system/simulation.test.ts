import { expect, test } from '@jest/globals';
import { playHistory } from '../simulation/history.js';

const SEEDS = Array.from({ length: 10 }, (_, index) => index + 1);

test.each(SEEDS)('the promises hold through random history %i', async (seed) => {
  expect((await playHistory(seed)).broken).toEqual([]);
});
