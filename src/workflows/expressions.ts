// GitHub's expressions, evaluated before the event has happened, when only some facts are known.
import { data, Evaluator, Lexer, Parser, type Expr } from '@actions/expressions';
import { Grouping, Logical, Unary } from '@actions/expressions/ast';
import { TokenType } from '@actions/expressions/lexer';
import { truthy } from '@actions/expressions/result';

export type Scalar = string | number | boolean | null;

/** The contexts of an expression. What is missing or undefined is unknown, and null is absent. */
export interface Facts {
  [name: string]: Scalar | Facts | undefined;
}

export const CONTEXTS =
  'github env vars job jobs steps runner secrets strategy matrix needs inputs'.split(' ');

/** These depend on how the run goes, so a call of one has no known value. */
export const FUNCTIONS = ['always', 'success', 'failure', 'cancelled', 'hashFiles'].map((name) => ({
  name,
  minArgs: 0,
  maxArgs: 255,
}));

/** Stands for every secret: in `secrets: inherit`, `toJSON(secrets)` or `secrets[matrix.name]`. */
export const ALL_SECRETS = 'secrets: inherit';

/** Throws when it is asked for something unknown, which ends the evaluation. */
class KnownFacts extends data.Dictionary {
  constructor(private readonly facts: Facts) {
    super();
  }

  override get(name: string): data.ExpressionData {
    const key = Object.keys(this.facts).find((each) => each.toLowerCase() === name.toLowerCase());
    const value = key === undefined ? undefined : this.facts[key];
    if (value === undefined) throw new Error(`${name} is unknown`);
    return value && typeof value === 'object' ? new KnownFacts(value) : data.reviver(name, value);
  }

  override values(): never {
    throw new Error('Some of it is unknown');
  }

  override pairs(): never {
    return this.values();
  }
}

function unlessUnknown<T>(evaluate: () => T): T | undefined {
  try {
    return evaluate();
  } catch {
    return undefined;
  }
}

const parse = (source: string) =>
  new Parser(new Lexer(source).lex().tokens, CONTEXTS, FUNCTIONS).parse();

const evaluate = (expression: Expr, facts: Facts) =>
  new Evaluator(expression, new KnownFacts(facts)).evaluate();

/** The parser makes one expression of any text that has some, so this finds all or nothing. */
const sourceOf = (text: string) => /^\$\{\{ ([^]*) \}\}$/.exec(text)?.[1];

/** What a value in a workflow comes to. Undefined if that cannot be known. */
export function valueOf(value: unknown, facts: Facts): Scalar | undefined {
  if (typeof value === 'object' && value) return undefined;
  if (typeof value !== 'string' || !value.includes('${{')) return value as Scalar | undefined;
  const result = unlessUnknown(() => evaluate(parse(sourceOf(value) ?? value), facts));
  if (result instanceof data.Null) return null;
  return result && 'value' in result ? result.value : undefined;
}

/** Whether an `if` is false whatever the unknown facts turn out to be. */
export function isPlainlyFalse(condition: unknown, facts: Facts): boolean {
  if (typeof condition !== 'string') return condition === false || condition === 0;
  return unlessUnknown(() => truthOf(parse(sourceOf(condition) ?? condition), facts)) === false;
}

/** Logic with three values, so that `unknown && false` is false. */
function truthOf(expression: Expr, facts: Facts): boolean | undefined {
  if (expression instanceof Grouping) return truthOf(expression.group, facts);
  if (expression instanceof Unary) {
    const truth = truthOf(expression.expr, facts);
    return truth === undefined ? undefined : !truth;
  }
  if (expression instanceof Logical) {
    const deciding = expression.operator.type === TokenType.OR;
    const truths = expression.args.map((each) => truthOf(each, facts));
    if (truths.includes(deciding)) return deciding;
    return truths.includes(undefined) ? undefined : !deciding;
  }
  return unlessUnknown(() => truthy(evaluate(expression, facts)));
}

/** The secrets that the expressions in a part of a workflow name, in upper case. */
export function secretsIn(value: unknown): string[] {
  if (typeof value === 'object' && value) return Object.entries(value).flat().flatMap(secretsIn);
  if (typeof value !== 'string' || !value.includes('${{') || !/secrets/i.test(value)) return [];
  const tokens = unlessUnknown(() => new Lexer(sourceOf(value) ?? value).lex().tokens);
  if (!tokens) return secretsInText(value);
  return tokens.flatMap(({ type, lexeme }, at) => {
    const isContext = type === TokenType.IDENTIFIER && tokens[at - 1]?.type !== TokenType.DOT;
    if (!isContext || lexeme.toLowerCase() !== 'secrets') return [];
    const access = tokens.slice(at + 1, at + 4).map((token) => token.lexeme);
    const [, byDot, byIndex] = /^\. ([\w-]+)|^\[ '([\w-]+)' \]/.exec(access.join(' ')) ?? [];
    return (byDot ?? byIndex)?.toUpperCase() ?? ALL_SECRETS;
  });
}

/** The same for text that could not be parsed. It errs towards too many. */
export function secretsInText(text: string): string[] {
  const uses = text.matchAll(/\bsecrets(?:\.([\w-]+)|\s*[[)]|:\s*inherit)/gi);
  return [...uses].map(([, name]) => name?.toUpperCase() ?? ALL_SECRETS);
}
