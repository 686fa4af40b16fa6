import type { Options } from 'mdast-util-from-markdown';

type Extension = NonNullable<Options['extensions']>[number];
type Construct = Exclude<NonNullable<Extension['text']>[string], unknown[] | undefined>;
type Parser = ThisParameterType<Construct['tokenize']>;

/**
 * How much work a parse may take, in rough steps of the parser. `brief` is about a tenth of a second,
 * or 20 kB of ordinary Markdown. `thorough` is for a thread that holds nothing else up.
 */
const BUDGETS = { brief: 6_000_000, thorough: 70_000_000 };
export type Effort = keyof typeof BUDGETS;

// Fenced code costs only these two.
const ANY_CHARACTER = 6;
const ANY_LINE = 450;
const CHARACTER = 60;
const PUNCTUATION = 200;
const MARK = 800;
const LINE = 2_000;
const TABLE_CELL = 3_000;
const LIST_ITEM_OR_QUOTE = 6_000;
/** A line that goes on with a quote or a list item without being marked or indented. */
const LAZY_LINE = 30_000;
const DEEPEST_COLUMN = 60;

const OPENS_A_CONTAINER = /^(?:>|\[\^|(?:[-*+]|\d+[.)])\s)/;
/** Marks from which the parser may read to the end of the paragraph in vain. */
const OPENS_A_SEARCH = /^(?:\]\(|<[!?]|``|\\`)/;
const BACKTICK = 96;

/**
 * The Markdown parser takes minutes on some texts, such as a page of `]`, `>` or `www._`. This
 * extension matches nothing: it counts the work ahead, and throws a RangeError when there is too much.
 */
export function workLimit(source: string, effort: Effort): Extension {
  let spent = 0;
  const spend = (cost: number) => {
    spent += cost;
    if (spent > BUDGETS[effort]) throw new RangeError('The Markdown is too intricate');
  };
  spend(
    source.length * ANY_CHARACTER +
      count(/[\r\n\t\0]/g, source.replaceAll('\r\n', '\n')) * ANY_LINE,
  );

  const meter = (cost: (rest: string, parser: Parser) => number): Construct => ({
    // As for a code span. Otherwise the parser would try to open one inside a run of backticks.
    previous: (code) => code !== BACKTICK,
    tokenize(_effects, _ok, nok) {
      spend(cost(source.slice(this.now().offset), this));
      return nok;
    },
  });
  const at = (characters: string, construct: Construct) =>
    Object.fromEntries([...characters].map((character) => [character.charCodeAt(0), construct]));

  const paragraphCost = paragraphCosts();
  let counted = -1;
  const flow = meter((rest, parser) => {
    // It is asked again for a line on which nothing else has matched.
    const { offset, line: number } = parser.now();
    if (offset <= counted) return 0;
    counted = offset;
    const line = upTo(/[\r\n]/, rest);
    return lineCost(line, parser) + paragraphCost(line, number);
  });
  return {
    document: at('>[-*+0123456789', meter(containerCost)),
    flow: { null: [flow], ...at('#*-<=_`~', flow) },
    text: at('[]<`\\', meter(markCost)),
  };
}

function containerCost(rest: string, parser: Parser): number {
  if (!OPENS_A_CONTAINER.test(rest)) return 0;
  if (parser.now().column > DEEPEST_COLUMN) return Infinity;
  return LIST_ITEM_OR_QUOTE + 50 * upTo(/[\r\n]/, rest).length;
}

function lineCost(line: string, parser: Parser): number {
  // For a heading's underline, all that came before it is copied.
  const behind = /^(?:-+|=+)\s*$/.test(line) ? 2 * parser.events.length : 0;
  return (
    (parser.parser.lazy[parser.now().line - 1] ? LAZY_LINE : LINE) +
    line.length * CHARACTER +
    count(/[!-/:-@[-`{-~]/g, line) * PUNCTUATION +
    count(/\|/g, line) * TABLE_CELL +
    behind +
    line.split(/[ \t]+/).reduce((sum, word) => sum + addressCost(word), 0)
  );
}

/** A word is read to its end from each place where an address may start, and again from each dot. */
function addressCost(word: string): number {
  const starts = count(/www\.|https?:\/\//gi, word);
  if (starts === 0) return 0;
  const runs = word.match(/[^\p{L}\p{N}]+/gu) ?? [];
  return 5 * starts * runs.reduce((sum, { length }) => sum + length ** 2, word.length);
}

/** After a `[` that is still open, the parser looks back to it from every word of the paragraph. */
function paragraphCosts(): (line: string, number: number) => number {
  let [last, pieces] = [0, 0];
  return (line, number) => {
    if (number > last + 1) pieces = 0;
    last = number;
    const from = pieces > 0 ? 0 : line.indexOf('[');
    if (from < 0) return 0;
    const before = pieces;
    pieces += count(/[a-z\d]+|[!-/:-@[-`{-~]/gi, line.slice(from));
    return (pieces ** 2 - before ** 2) / 4;
  };
}

function markCost(rest: string, parser: Parser): number {
  const ahead = OPENS_A_SEARCH.test(rest) ? upTo(/\n\r?\n/, rest).length : 0;
  const behind = rest.startsWith(']') ? parser.events.length : 0;
  return MARK + 4 * ahead + behind;
}

const count = (pattern: RegExp, text: string) => text.match(pattern)?.length ?? 0;

function upTo(end: RegExp, text: string): string {
  return text.split(end, 1)[0] ?? '';
}
