/** The first `length` UTF-16 units of `text`, less the half of a character that they may end in. */
export function cut(text: string, length: number): string {
  return text.slice(0, Math.max(0, length)).replace(/[\ud800-\udbff]$/, '');
}

/** `text` if it fits in `limit`, else its start and an ellipsis. */
export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${cut(text, limit - 1).trimEnd()}…`;
}
