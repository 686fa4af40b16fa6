/** Reads `5`, `$5` or `2.50` as US dollars. A comma is refused: `1,500` can mean two things. */
export function parseDollars(text: string): number {
  const written = text.trim();
  const amount = /^\$? ?(\d{1,9}(?:\.\d+)?|\.\d+)$/.exec(written)?.[1];
  if (amount === undefined) {
    throw new Error(`${JSON.stringify(written)} is not an amount of US dollars such as 5 or 2.50`);
  }
  return Number(amount);
}
