// The patterns under `branches` and `paths`. They are not globs: `?` and `+` repeat what precedes.

const PART = /\*\*\/|\*\*|\*|(\\.|\[[\w.-]+\]|[^])([?+])?/g;

/** Whether a list lets a name through. The last pattern that matches decides, and `!` negates. */
export function passes(patterns: string[], name: string): boolean {
  const last = patterns.findLast((pattern) => matches(pattern.replace(/^!/, ''), name));
  return last !== undefined && !last.startsWith('!');
}

/** Follows every way to match at once. A regular expression could take years on `*a*a*a…`. */
function matches(pattern: string, name: string): boolean {
  let reached = Array.from({ length: name.length + 1 }, (_, at) => at === 0);
  for (const [part, one = '', repeat] of pattern.matchAll(PART)) {
    const isStar = part.startsWith('*');
    const fits = (character: string) =>
      isStar ? part !== '*' || character !== '/' : isOneOf(one, character);
    const mayBeEmpty = isStar || repeat === '?';
    const mayRepeat = isStar || repeat === '+';
    let within = false;
    reached = reached.map((already, at, before) => {
      within = at > 0 && (!!before[at - 1] || (mayRepeat && within)) && fits(name.charAt(at - 1));
      return (mayBeEmpty && already) || (within && (part !== '**/' || name[at - 1] === '/'));
    });
    if (!reached.includes(true)) return false;
  }
  return !!reached.at(-1);
}

/** `part` is a character, an escaped one, or a class such as `[0-9a-f]`. */
function isOneOf(part: string, character: string): boolean {
  if (part.length <= 2) return part.at(-1) === character;
  const ranges = [...part.slice(1, -1).matchAll(/(.)(?:-(.))?/g)];
  return ranges.some(([, from = '', to = from]) => from <= character && character <= to);
}
