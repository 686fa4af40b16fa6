/** Tokens, by how they are priced. */
export interface Usage {
  input: number;
  output: number;
  /** Into the cache for five minutes, and for an hour. */
  cacheWrite: number;
  longCacheWrite: number;
  cacheRead: number;
}

/** US dollars for a million tokens. */
type Price = [input: number, cacheRead: number];

/** The list prices that the pinned Claude Code goes by. The first match counts. */
const PRICES: [model: RegExp, price: Price, overLongPrompts?: Price][] = [
  [/(fable|mythos)-5-2/, [8, 0.2]],
  [/(fable|mythos)-5-1/, [10, 0.25]],
  [/fable|mythos/, [10, 1]],
  [/opus-5-[56]/, [4, 0.2]],
  [/3-opus|opus-4(-[01])?(@|-\d{8}|$)/, [15, 1.5]],
  [/opus-[45]/, [5, 0.5]],
  [/sonnet-5-[56]/, [2, 0.1]],
  [/sonnet-5/, [2, 0.2]],
  [/sonnet-4|3-[57]-sonnet/, [3, 0.3]],
  [/haiku-5-5/, [0.1, 0.01], [0.5, 0.05]],
  [/haiku-4-5/, [1, 0.1]],
  [/3-5-haiku/, [0.8, 0.08]],
];
/** Claude Code prices a model that it does not know like its default. */
const UNKNOWN: Price = [4, 0.2];
const LONG_PROMPT_TOKENS = 100_000;

/** Every model prices its output and its cache writes in the same ratios to its input. */
export function priceOf(model: string, usage: Usage): number {
  const { input, output, cacheWrite, longCacheWrite, cacheRead } = usage;
  const [, usual = UNKNOWN, long = usual] = PRICES.find(([name]) => name.test(model)) ?? [];
  const isLong = input + cacheWrite + longCacheWrite + cacheRead > LONG_PROMPT_TOKENS;
  const [perInput, perCacheRead] = isLong ? long : usual;
  const asInput = input + 5 * output + 1.25 * cacheWrite + 2 * longCacheWrite;
  return (asInput * perInput + cacheRead * perCacheRead) / 1e6;
}
