import { query } from './graphql.js';
import type { Repository } from './repository.js';

interface RepositoryNode {
  defaultBranchRef: { name: string } | null;
  folder: { entries?: { name: string; object: { text?: string | null } | null }[] | null } | null;
}

const FOLDER = `query Folder($id: ID!, $expression: String!) { node(id: $id) { ... on Repository {
  defaultBranchRef { name }
  folder: object(expression: $expression) {
    ... on Tree { entries { name object { ... on Blob { text } } } }
  }
} } }`;

/** The text files in one folder of the default branch, by path, for those who have no clone. */
export async function readFolder({ connection, nodeId: id }: Repository, folder: string) {
  const variables = { id, expression: `HEAD:${folder}` };
  const { node } = await query<{ node: RepositoryNode | null }>(connection, FOLDER, variables);
  if (!node) throw new Error('GitHub does not show it.');
  const files = (node.folder?.entries ?? []).flatMap(({ name, object }) =>
    typeof object?.text === 'string' ? [[`${folder}/${name}`, object.text] as const] : [],
  );
  return { defaultBranch: node.defaultBranchRef?.name ?? '', files };
}
