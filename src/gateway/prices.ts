import type { Usage } from '../agent/agent.js';

/** US dollars for a million input tokens, rounded up within each family. The first match counts. */
const INPUT_PRICES: [RegExp, number][] = [
  [/3-opus|opus-4(-[01])?(@|-\d{8}|$)/, 15],
  [/opus/, 5],
  [/sonnet/, 3],
  [/haiku-5/, 0.2],
  [/haiku/, 1],
];
const UNKNOWN_INPUT_PRICE = 10;

/** An estimate that errs on the high side. Every model prices its other tokens in these ratios. */
export function priceOf(model: string, usage: Usage): number {
  const price = INPUT_PRICES.find(([family]) => family.test(model))?.[1] ?? UNKNOWN_INPUT_PRICE;
  const tokens = usage.input + 5 * usage.output + 1.25 * usage.cacheWrite + 0.1 * usage.cacheRead;
  return (tokens * price) / 1e6;
}
