// The package's own entry point imports JSON in a way that only a bundler can, so its parts are used.
import { JSONObjectReader } from '@actions/workflow-parser/templates/json-object-reader';
import { TemplateSchema } from '@actions/workflow-parser/templates/schema/index';
import {
  TemplateContext,
  TemplateValidationErrors,
} from '@actions/workflow-parser/templates/template-context';
import { readTemplate } from '@actions/workflow-parser/templates/template-reader';
import { StringToken, type TemplateToken } from '@actions/workflow-parser/templates/tokens/index';
import * as is from '@actions/workflow-parser/templates/tokens/type-guards';
import { NoOperationTraceWriter } from '@actions/workflow-parser/templates/trace-writer';
import { YamlObjectReader } from '@actions/workflow-parser/workflows/yaml-object-reader';
import { z } from 'zod';
import { CONTEXTS, FUNCTIONS } from './expressions.js';

/** Both are far beyond any real workflow. A few YAML aliases can expand to billions of values. */
const MAX_CHARACTERS = 500_000;
const MAX_VALUES = 100_000;

/**
 * Takes any key. With GitHub's schema, the parser would drop whatever is newer than itself, and a
 * secret or a permission with it.
 */
const SCHEMA = TemplateSchema.load(
  new JSONObjectReader(
    undefined,
    JSON.stringify({
      definitions: {
        root: {
          context: [
            ...CONTEXTS,
            ...FUNCTIONS.map(({ name, minArgs, maxArgs }) => `${name}(${minArgs},${maxArgs})`),
          ],
          mapping: { 'loose-key-type': 'string', 'loose-value-type': 'any' },
        },
      },
    }),
  ),
);

const map = z.record(z.string(), z.unknown());
const list = z.preprocess((value) => [value ?? []].flat().map(String), z.array(z.string()));
/** An empty one filters nothing. */
const filter = list.transform((items) => (items.length > 0 ? items : undefined));
const permissions = z.union([z.string(), map]).nullish();

const trigger = z.object({
  types: filter,
  workflows: filter,
  branches: filter,
  'branches-ignore': filter,
  tags: filter,
  'tags-ignore': filter,
  paths: filter,
  'paths-ignore': filter,
  inputs: z.record(z.string(), map.nullable()).nullish(),
});

const step = z.looseObject({ uses: z.string().optional(), with: map.nullish() });

const job = z.looseObject({
  needs: list,
  permissions,
  steps: z.array(step).default([]),
  uses: z.string().optional(),
  with: map.nullish(),
  secrets: z.union([z.literal('inherit'), map]).nullish(),
});

const workflow = z.looseObject({
  // One event, a list of them, or a map from each to its filters.
  on: z.preprocess(
    (on) => {
      const isMap = typeof on === 'object' && on && !Array.isArray(on);
      const events: [string, unknown][] = isMap
        ? Object.entries(on)
        : list.parse(on).map((event) => [event, null]);
      return Object.fromEntries(
        events.map(([event, how]) => [event, map.safeParse(how).data ?? {}]),
      );
    },
    z.record(z.string(), trigger),
  ),
  permissions,
  jobs: z.record(z.string(), job),
});

export type Workflow = z.infer<typeof workflow>;
export type Trigger = z.infer<typeof trigger>;
export type Job = z.infer<typeof job>;
export type Step = z.infer<typeof step>;

class Reader extends YamlObjectReader {
  private values = 0;

  override allowLiteral() {
    if (++this.values > MAX_VALUES) throw new Error('It is too large');
    const token = super.allowLiteral();
    if (!token || !is.isString(token)) return token;
    // For an editor's sake, the parser would read a scalar of several lines as it is spelled in the
    // file, with its indentation and its escapes. GitHub reads its value.
    return new StringToken(token.file, token.range, token.value, undefined);
  }
}

/** A workflow in which each text with expressions is one `${{ … }}`. Undefined if it is unreadable. */
export function parseWorkflow(text: string): Workflow | undefined {
  if (text.length > MAX_CHARACTERS) return undefined;
  const reader = new Reader(undefined, text);
  if (reader.errors.length > 0) return undefined;
  const errors = new TemplateValidationErrors();
  const context = new TemplateContext(errors, SCHEMA, new NoOperationTraceWriter());
  const root = readTemplate(context, 'root', reader, undefined);
  // The second of two such keys has been dropped.
  if (errors.getErrors().some(({ message }) => message.includes('already defined')))
    return undefined;
  return root && workflow.safeParse(plain(root)).data;
}

function plain(token: TemplateToken): unknown {
  if (is.isSequence(token)) return [...token].map(plain);
  if (is.isMapping(token)) {
    return Object.fromEntries([...token].map(({ key, value }) => [plain(key), plain(value)]));
  }
  if (is.isBasicExpression(token)) return `\${{ ${token.expression} }}`;
  return is.isString(token) || is.isNumber(token) || is.isBoolean(token) ? token.value : null;
}
