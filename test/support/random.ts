import { hash } from 'node:crypto';

export type Random = ReturnType<typeof seeded>;

/** The same seed gives the same choices. */
export function seeded(seed: number | string) {
  let draws = 0;
  const next = () => hash('sha1', `${seed}:${draws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  return {
    next,
    chance: (probability: number) => next() < probability,
    below: (limit: number) => Math.floor(next() * limit),
    shuffled: <T>(list: T[]) =>
      list
        .map((value) => ({ value, rank: next() }))
        .sort((one, other) => one.rank - other.rank)
        .map(({ value }) => value),
    pick: <T>(choices: T[]): T => choices[Math.floor(next() * choices.length)],
  };
}
