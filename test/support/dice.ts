import { seeded } from './random.js';

export type Dice = ReturnType<typeof dice>;

/** Seeded chance, with whole numbers and shuffles. */
export function dice(seed: string) {
  const random = seeded(seed);
  return {
    ...random,
    below: (limit: number) => Math.floor(random.next() * limit),
    shuffled: <T>(list: T[]) =>
      list
        .map((value) => ({ value, rank: random.next() }))
        .sort((one, other) => one.rank - other.rank)
        .map(({ value }) => value),
  };
}
