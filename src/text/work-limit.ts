import type { Options } from 'mdast-util-from-markdown';

type Extension = NonNullable<Options['extensions']>[number];
type Construct = Exclude<NonNullable<Extension['text']>[string], unknown[] | undefined>;

// Costs are in rough steps of the parser. Fenced code costs nothing.
const BUDGET = 30_000_000;
const LINE = 3_000;
const TABLE_CELL = 3_000;
const LIST_ITEM_OR_QUOTE = 6_000;
const DEEPEST_COLUMN = 60;
const MOST_LINES = 30_000;

const OPENS_A_CONTAINER = /^(?:>|\[\^|(?:[-*+]|\d+[.)])\s)/;

/** Marks from which the parser may read to the end of the paragraph in vain. */
const OPENS_A_SEARCH = /^(?:\]\(|<[!?]|``)/;

/**
 * The Markdown parser takes minutes on some texts, such as a page of `]` or of `>`. This extension
 * matches nothing: it counts the work ahead, and throws a RangeError when there is too much.
 */
export function workLimit(source: string): Extension {
  let spent = source.split(/\r\n?|\n/).length > MOST_LINES ? Infinity : 0;

  const meter = (cost: (offset: number, column: number, events: number) => number): Construct => ({
    tokenize(_effects, _ok, nok) {
      const { offset, column } = this.now();
      spent += cost(offset, column, this.events.length);
      if (spent > BUDGET) throw new RangeError('The Markdown is too intricate');
      return nok;
    },
  });
  const upTo = (end: RegExp, offset: number) => source.slice(offset).split(end, 1)[0] ?? '';

  const line = meter(
    (offset) => LINE + TABLE_CELL * (upTo(/[\r\n]/, offset).split('|').length - 1),
  );
  const container = meter((offset, column) => {
    if (!OPENS_A_CONTAINER.test(source.slice(offset, offset + 12))) return 0;
    return column > DEEPEST_COLUMN ? Infinity : LIST_ITEM_OR_QUOTE;
  });
  const mark = meter((offset, _, events) => {
    const start = source[offset - 1] === '`' ? offset - 1 : offset;
    const searches = [start, offset].some((at) => OPENS_A_SEARCH.test(source.slice(at, at + 2)));
    const ahead = searches ? upTo(/\n\r?\n/, offset).length : 0;
    return 4 * ahead + (source[offset] === ']' ? events : 0);
  });
  const at = (characters: string, construct: Construct) =>
    Object.fromEntries([...characters].map((character) => [character.charCodeAt(0), construct]));

  return {
    document: at('>[-*+0123456789', container),
    flow: { null: [line] },
    text: at(']<`', mark),
  };
}
