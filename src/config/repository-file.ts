import { isMap, isNode, isScalar, LineCounter, parseDocument, visit, type Document } from 'yaml';
import type { z } from 'zod';
import { EVOLVE, type RepositoryFile, type RepositorySchema } from './repository-schema.js';
import { suggestion } from './suggestion.js';

const LARGEST_FILE = 64 * 1024;
const MOST_PROBLEMS = 10;
const KEYS_WITH_ITEMS = [
  'instructions',
  'setup',
  'verify',
  'evolve',
  'ci-secrets',
  'network',
  'bots',
];

export interface ParsedFile {
  values: RepositoryFile;
  /** The file's name, and the line of a key. */
  locate(key: string): string;
}

/** Parses one settings file. Each line of a problem starts with `name` and a line number. */
export function parseRepositoryFile(
  text: string,
  name: string,
  schema: RepositorySchema,
): ParsedFile | { problem: string } {
  if (Buffer.byteLength(text) > LARGEST_FILE) {
    return { problem: `${name} is larger than the limit of ${LARGEST_FILE / 1024} KiB` };
  }
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), {
    lineCounter,
    prettyErrors: false,
    logLevel: 'error',
  });
  const at = (offset: number) => `${name}, line ${lineCounter.linePos(offset).line}`;
  const locate = (path: PropertyKey[]) => at(offsetOf(document, path));

  const [fault] = [...document.errors, ...document.warnings];
  if (fault) return { problem: `${at(fault.pos[0])}: not valid YAML. ${fault.message}` };

  let content: unknown;
  try {
    const negated = negatedCommand(document);
    if (negated) return { problem: `${at(negated)}: put quotes around a value that starts with !` };
    content = document.toJS({ reviver: emptyAsAbsent }) ?? {};
  } catch (error) {
    return { problem: `${name}: ${(error as Error).message}` };
  }

  const result = schema.safeParse(content);
  if (result.success) return { values: result.data, locate: (key) => locate([key]) };
  const problems = result.error.issues.flatMap((issue) => explain(issue, schema, locate));
  return { problem: problems.slice(0, MOST_PROBLEMS).join('\n') };
}

/** A key whose items are all commented out counts as absent. An empty cap or mode is a fault. */
function emptyAsAbsent(key: unknown, value: unknown): unknown {
  return value === null && KEYS_WITH_ITEMS.includes(String(key)) ? undefined : value;
}

/** YAML reads `! grep x` as a tag and `grep x`, which would turn a check into its opposite. */
function negatedCommand(document: Document): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Scalar(_, scalar) {
      if (scalar.tag === '!') offset ??= scalar.range?.[0];
    },
  });
  return offset;
}

function explain(
  issue: z.core.$ZodIssue,
  schema: RepositorySchema,
  locate: (path: PropertyKey[]) => string,
): string[] {
  if (issue.code !== 'unrecognized_keys') {
    const keys = issue.path.filter((key) => typeof key === 'string').join('.');
    const subject = typeof issue.path.at(-1) === 'number' ? `each item of ${keys}` : keys;
    return [`${locate(issue.path)}: ${subject || 'the file'} ${issue.message}`];
  }
  const known = Object.keys((issue.path.length > 0 ? EVOLVE : schema).shape);
  return issue.keys.slice(0, MOST_PROBLEMS).map((key) => {
    const meant = suggestion(key, known);
    const advice = meant ? `Did you mean ${meant}?` : `The keys are ${known.join(', ')}`;
    return `${locate([...issue.path, key])}: unknown key ${JSON.stringify(key.slice(0, 60))}. ${advice}`;
  });
}

/** Where the key or the list item at `path` starts, or else its nearest parent. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  if (isNode(node) && node.range) return node.range[0];
  return path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0;
}
