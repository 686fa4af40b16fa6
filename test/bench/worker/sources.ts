import { seeded } from '../../support/random.js';

const LINES_PER_FILE = 400;

/** Files of about 19 kB, in 60 folders, which compress about as well as code does. */
export function sourceFiles(count: number) {
  const chance = seeded('sources');
  const words = Array.from({ length: 2000 }, () => chance.below(36 ** 6).toString(36));
  const word = () => chance.pick(words);
  const line = () => `\t${word()}, err := ${word()}.${word()}(ctx, ${word()}, nil)\n`;
  const blocks = Array.from({ length: 4000 }, () => Array.from({ length: 5 }, line).join(''));
  const text = () => Array.from({ length: LINES_PER_FILE / 5 }, () => chance.pick(blocks)).join('');
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`pkg/p${index % 60}/f${index}.go`, text()]),
  );
}
