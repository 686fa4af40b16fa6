// Code as HTML, for code that holds something that bots act on. They read the raw text, where an
// entity spoils the trigger. People see and copy the very characters, with nothing invisible added.

const entityOf = (character: string) => `&#${character.codePointAt(0)};`;

/** Inside a list or a quote it must be one line, since the next would need that container's marks. */
export function htmlBlock(code: string, triggers: RegExp, isTopLevel = true): string {
  const starts = new Set([...code.matchAll(triggers)].map(({ index }) => index));
  const spelt = code.replace(/[^]/g, (character, at: number) =>
    starts.has(at) || /[&<>@]/.test(character) || (character === '\n' && !isTopLevel)
      ? entityOf(character)
      : character,
  );
  return `<pre><code>${spelt}</code></pre>`;
}

/** Markdown is still read between these tags, so no mark may stay as it is. */
export function htmlSpan(code: string): string {
  return `<code>${code.replace(/[\n!-/:-@[-`{-~]/g, entityOf)}</code>`;
}
