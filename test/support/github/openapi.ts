import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv, type SchemaObject } from 'ajv';
import ajvFormats from 'ajv-formats';

type Content = { content?: Record<string, { schema: SchemaObject }>; required?: boolean };

interface Operation {
  parameters?: { name: string; in: string; schema: SchemaObject }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

const descriptionFile = '@octokit/openapi/generated/api.github.com.json';

/** Checks traffic against GitHub's OpenAPI description. Each check returns what is wrong. */
export class RestContract {
  #routes: string[];
  #operations?: Map<string, Operation>;
  #ajv = new Ajv({
    strict: false,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
  });

  constructor(routes: string[]) {
    this.#routes = routes;
    ajvFormats.default(this.#ajv);
  }

  checkRequest(route: string, parameters: [string, string][], body: unknown) {
    const { parameters: declared = [], requestBody } = this.#operation(route);
    const problems = parameters.flatMap(([name, text]) => {
      const schema = declared.find((parameter) => parameter.name === name)?.schema;
      if (!schema) return [`has no parameter ${name}`];
      return this.#check(name, schema, schema.type === 'integer' ? Number(text) : text);
    });
    if (body === undefined && !requestBody?.required) return problems;
    const schema = requestBody?.content?.['application/json'].schema;
    if (!schema) return [...problems, 'takes no body'];
    // The description allows unknown fields, and GitHub would ignore a misspelt one.
    const unknown = Object.keys(schema.properties ? (body ?? {}) : {})
      .filter((name) => !(name in schema.properties))
      .map((name) => `has no field ${name}`);
    return [...problems, ...unknown, ...this.#check('body', schema, body)];
  }

  checkResponse(route: string, status: number, body: unknown) {
    const response = this.#operation(route).responses[status];
    // The description lists few of the errors that any route can give.
    if (!response) return status < 300 ? [`never answers ${status}`] : [];
    const schema = response.content?.['application/json']?.schema;
    return schema ? this.#check('response', schema, body) : [];
  }

  #check(name: string, schema: SchemaObject, value: unknown) {
    const validate = this.#ajv.compile(schema);
    return validate(value) ? [] : [this.#ajv.errorsText(validate.errors, { dataVar: name })];
  }

  #operation(route: string) {
    this.#operations ??= this.#load();
    return this.#operations.get(route)!;
  }

  /** Keeps the routes' operations and the schemas they reach, and lets the other 12 MB go. */
  #load() {
    const file = createRequire(import.meta.url).resolve(descriptionFile);
    const { paths, components } = JSON.parse(readFileSync(file, 'utf8'));
    const added = new Set<string>();

    const convert = (value: unknown): unknown => {
      if (Array.isArray(value)) return value.map(convert);
      if (typeof value !== 'object' || value === null) return value;
      const { $ref, nullable, ...rest } = value as SchemaObject;
      const converted = $ref
        ? follow($ref)
        : Object.fromEntries(
            Object.entries(rest)
              .filter(([key]) => key !== 'example' && key !== 'examples')
              .map(([key, child]) => [key, convert(child)]),
          );
      return nullable ? { anyOf: [converted, { type: 'null' }] } : converted;
    };

    const follow = (reference: string) => {
      const [, , section, name] = reference.split('/');
      if (section !== 'schemas') return convert(components[section][name]);
      if (!added.has(name)) {
        added.add(name);
        this.#ajv.addSchema(convert(components.schemas[name]) as SchemaObject, name);
      }
      return { $ref: name };
    };

    return new Map(
      this.#routes.map((route) => {
        const [method, path] = route.split(' ');
        const operation = paths[path]?.[method.toLowerCase()];
        if (!operation) throw new Error(`GitHub's OpenAPI description has no ${route}`);
        return [route, convert(operation) as Operation];
      }),
    );
  }
}
