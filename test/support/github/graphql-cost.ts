import { getArgumentValues, getNamedType, isInterfaceType, isObjectType, Kind } from 'graphql';
import type { DocumentNode, FieldNode, GraphQLNamedType, GraphQLSchema } from 'graphql';
import type { OperationDefinitionNode, SelectionSetNode } from 'graphql';

/**
 * Prices a query by GitHub's documented rules: every connection is taken to be full, and a hundred
 * fetches of a connection make a point. The docs do not cover `nodes(ids:)`, so each id counts.
 */
export function price(
  schema: GraphQLSchema,
  document: DocumentNode,
  operation: OperationDefinitionNode,
  variables: Record<string, unknown>,
) {
  const fragments = document.definitions.filter((each) => each.kind === Kind.FRAGMENT_DEFINITION);
  const problems: { type: string; message: string }[] = [];
  let fetches = 0;
  let nodeCount = 0;

  function fields(set: SelectionSetNode, type: GraphQLNamedType): [FieldNode, GraphQLNamedType][] {
    return set.selections.flatMap((selection) => {
      if (selection.kind === Kind.FIELD) return [[selection, type]];
      const { selectionSet, typeCondition } =
        selection.kind === Kind.INLINE_FRAGMENT
          ? selection
          : fragments.find(({ name }) => name.value === selection.name.value)!;
      return fields(selectionSet, typeCondition ? schema.getType(typeCondition.name.value)! : type);
    });
  }

  function pageSize(field: FieldNode, type: GraphQLNamedType, args: Record<string, unknown>) {
    const name = field.name.value;
    const size = (args.first ?? args.last) as number | undefined;
    const paged = fields(field.selectionSet!, type).some(([child]) =>
      ['nodes', 'edges'].includes(child.name.value),
    );
    if (size == null ? paged : args.first != null && args.last != null) {
      const message = `You must provide either a \`first\` or a \`last\` value to paginate the \`${name}\` connection.`;
      problems.push({ type: 'MISSING_PAGINATION_BOUNDARIES', message });
    } else if (size != null && (size > 100 || size < 0)) {
      const message = `Requesting ${size} records on the \`${name}\` connection exceeds the limit of 100 records.`;
      problems.push({ type: 'EXCESSIVE_PAGINATION', message });
    }
    return size ?? 0;
  }

  function walk(set: SelectionSetNode, type: GraphQLNamedType, parents: number) {
    for (const [field, parent] of fields(set, type)) {
      if (!field.selectionSet || !(isObjectType(parent) || isInterfaceType(parent))) continue;
      const definition = parent.getFields()[field.name.value];
      if (!definition) continue;
      const child = getNamedType(definition.type);
      const args = getArgumentValues(definition, field, variables);
      let each = 1;
      if (child.name.endsWith('Connection')) {
        each = pageSize(field, child, args);
        fetches += parents;
        nodeCount += parents * each;
      } else if (Array.isArray(args.ids)) {
        each = args.ids.length;
        nodeCount += each;
        const message = `You may not provide more than 100 node ids; you provided ${each}.`;
        if (each > 100) problems.push({ type: 'ARGUMENT_LIMIT', message });
      }
      walk(field.selectionSet, child, parents * each);
    }
  }

  walk(operation.selectionSet, schema.getRootType(operation.operation)!, 1);
  if (nodeCount > 500_000) {
    const message = `This query requests up to ${nodeCount} possible nodes which exceeds the maximum limit of 500,000.`;
    problems.push({ type: 'MAX_NODE_LIMIT_EXCEEDED', message });
  }
  return { points: Math.max(1, Math.round(fetches / 100)), nodeCount, problems };
}
