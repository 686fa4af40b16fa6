import type { Options } from 'mdast-util-from-markdown';

type Extension = NonNullable<Options['extensions']>[number];
type Construct = Exclude<NonNullable<Extension['text']>[string], unknown[] | undefined>;
type Parser = ThisParameterType<Construct['tokenize']>;

// Costs are in rough steps of the parser. Fenced code costs nothing.
const BUDGET = 40_000_000;
const MARK = 800;
const LINE = 2_000;
const TABLE_CELL = 3_000;
const LIST_ITEM_OR_QUOTE = 6_000;
/** A line that goes on with a quote or a list item without being marked or indented. */
const LAZY_LINE = 30_000;
const DEEPEST_COLUMN = 60;
const MOST_LINES = 30_000;

const OPENS_A_CONTAINER = /^(?:>|\[\^|(?:[-*+]|\d+[.)])\s)/;
/** Marks from which the parser may read to the end of the paragraph in vain. */
const OPENS_A_SEARCH = /^(?:\]\(|<[!?]|``|\\`)/;
const BACKTICK = 96;

/**
 * The Markdown parser takes minutes on some texts, such as a page of `]` or of `>`. This extension
 * matches nothing: it counts the work ahead, and throws a RangeError when there is too much.
 */
export function workLimit(source: string): Extension {
  let spent = source.split(/\r\n?|\n/).length > MOST_LINES ? Infinity : 0;

  const meter = (cost: (rest: string, parser: Parser) => number): Construct => ({
    // As for a code span. Otherwise the parser would try to open one inside a run of backticks.
    previous: (code) => code !== BACKTICK,
    tokenize(_effects, _ok, nok) {
      spent += cost(source.slice(this.now().offset), this);
      if (spent > BUDGET) throw new RangeError('The Markdown is too intricate');
      return nok;
    },
  });
  const at = (characters: string, construct: Construct) =>
    Object.fromEntries([...characters].map((character) => [character.charCodeAt(0), construct]));

  return {
    document: at('>[-*+0123456789', meter(containerCost)),
    flow: { null: [meter(lineCost)] },
    text: at('[]<`\\', meter(markCost)),
  };
}

function containerCost(rest: string, parser: Parser): number {
  if (!OPENS_A_CONTAINER.test(rest)) return 0;
  if (parser.now().column > DEEPEST_COLUMN) return Infinity;
  return LIST_ITEM_OR_QUOTE + 50 * upTo(/[\r\n]/, rest).length;
}

function lineCost(rest: string, parser: Parser): number {
  const cells = upTo(/[\r\n]/, rest).split('|').length - 1;
  return (parser.parser.lazy[parser.now().line - 1] ? LAZY_LINE : LINE) + cells * TABLE_CELL;
}

function markCost(rest: string, parser: Parser): number {
  const ahead = OPENS_A_SEARCH.test(rest) ? upTo(/\n\r?\n/, rest).length : 0;
  const behind = rest.startsWith(']') ? parser.events.length : 0;
  return MARK + 4 * ahead + behind;
}

function upTo(end: RegExp, text: string): string {
  return text.split(end, 1)[0] ?? '';
}
