import { closest, distance } from 'fastest-levenshtein';

/** The known name that `typed` is probably a slip for. */
export function suggestion(typed: string, known: string[]): string | undefined {
  const plain = (name: string) => name.toLowerCase().replace(/[-_ ]/g, '');
  const nearest = closest(plain(typed), known.map(plain));
  return distance(plain(typed), nearest) <= 2
    ? known.find((name) => plain(name) === nearest)
    : undefined;
}
