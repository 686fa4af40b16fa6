import { readFileSync } from 'node:fs';
import { Ajv, type SchemaObject } from 'ajv';
import ajvFormats from 'ajv-formats';

type Content = { content?: Record<string, { schema: SchemaObject }>; required?: boolean };

interface Operation {
  parameters?: { name: string; in: string; schema: SchemaObject }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

/** The part of GitHub's description that the stand-in serves. extract-openapi.ts writes it. */
export const extractFile = new URL('openapi.json', import.meta.url);

/** Checks traffic against GitHub's OpenAPI description. Each check returns what is wrong. */
export class RestContract {
  #operations?: Record<string, Operation>;
  #ajv = new Ajv({
    strict: false,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
  });

  constructor() {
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
    const operation = this.#operations[route];
    if (!operation) throw new Error(`openapi.json has no ${route}. Run \`npm run openapi\`.`);
    return operation;
  }

  #load(): Record<string, Operation> {
    const { operations, schemas } = JSON.parse(readFileSync(extractFile, 'utf8'));
    for (const name in schemas) this.#ajv.addSchema(schemas[name], name);
    return operations;
  }
}
