import { readFileSync } from 'node:fs';
import { buildClientSchema, GraphQLFloat, parse, validate } from 'graphql';
import type { DocumentNode, GraphQLError, GraphQLObjectType, GraphQLSchema } from 'graphql';
import { LRUCache } from 'lru-cache';

type Parsed = { document?: DocumentNode; errors: readonly GraphQLError[] };

/** GitHub's schema, built on first use, and the documents already validated against it. */
export class GraphqlContract {
  #schema?: GraphQLSchema;
  #documents = new LRUCache<string, Parsed>({ max: 500 });

  get schema() {
    return (this.#schema ??= loadSchema());
  }

  parse(query: string) {
    if (!this.#documents.has(query)) this.#documents.set(query, this.#validate(query));
    return this.#documents.get(query)!;
  }

  #validate(query: string): Parsed {
    try {
      const document = parse(query);
      return { document, errors: validate(this.schema, document) };
    } catch (error) {
      return { errors: [error as GraphQLError] };
    }
  }
}

function loadSchema() {
  // The package exports only an entry point that would load the schema twice over.
  const file = new URL(
    '../../../node_modules/@octokit/graphql-schema/schema.json',
    import.meta.url,
  );
  const schema = buildClientSchema(JSON.parse(readFileSync(file, 'utf8')), { assumeValid: true });
  // GitHub sends these ids although they overflow the Int that its schema declares.
  for (const name of ['CheckRun', 'IssueComment']) {
    (schema.getType(name) as GraphQLObjectType).getFields().databaseId.type = GraphQLFloat;
  }
  return schema;
}
