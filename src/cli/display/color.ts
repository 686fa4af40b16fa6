/** Whether the output is a terminal whose owner has not asked to be spared escape codes. */
export function wantsColor(
  { isTTY = false }: { isTTY?: boolean },
  { NO_COLOR, TERM }: Record<string, string | undefined>,
): boolean {
  return isTTY && !NO_COLOR && TERM !== 'dumb';
}
