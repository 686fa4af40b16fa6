import type { Connection } from './connection.js';

export interface Page<Node> {
  nodes: (Node | null)[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** The end of a list, or a stretch before that. */
export interface Tail<Node> {
  totalCount: number;
  nodes: (Node | null)[];
  pageInfo: { hasPreviousPage: boolean; startCursor: string | null };
}

/** A list that hangs off a node, declared once for its first page and for the rest. */
export interface List {
  /** The type of the node. */
  on: string;
  field: string;
  /** Arguments other than the page's. */
  filter?: string;
  size?: number;
  select: string;
  /** Its `totalCount` takes no notice of `filter`. */
  uncounted?: boolean;
}

interface Failure {
  type?: string;
  path?: (string | number)[];
}

/** GitHub's lists catch up with a write sooner than this. */
export const LAG_MS = 5 * 60_000;

/** Ten thousand entries, at the usual size. */
const MAX_PAGES = 100;

/**
 * Runs a query. What does not exist comes back as null, and so does a field whose alias starts with
 * `maybe` when we may not see it. Any other error throws, so that unknown never reads as empty.
 */
export function query<Data>(
  connection: Connection,
  text: string,
  variables: Record<string, unknown>,
): Promise<Data> {
  return connection.read(async (octokit) => {
    try {
      return await octokit.graphql<Data>(text, variables);
    } catch (error) {
      const { data, errors } = error as { data?: Data; errors?: Failure[] };
      if (data && errors?.every(isAbsence)) return data;
      throw error;
    }
  });
}

function isAbsence({ type, path = [] }: Failure): boolean {
  const optional = path.some((step) => String(step).startsWith('maybe'));
  return type === 'NOT_FOUND' || (type === 'FORBIDDEN' && optional);
}

export function firstPage({ field, filter = '', size = 100, select }: List, after = ''): string {
  return `${field}(first: ${size} ${filter} ${after}) {
    nodes { ${select} } pageInfo { hasNextPage endCursor }
  }`;
}

export function lastPage({ field, filter = '', size = 100, select }: List, before = ''): string {
  return `${field}(last: ${size} ${filter} ${before}) {
    totalCount nodes { ${select} } pageInfo { hasPreviousPage startCursor }
  }`;
}

export async function pageBefore<Node>(
  connection: Connection,
  list: List,
  id: string,
  before: string | null,
): Promise<Tail<Node>> {
  const page = lastPage({ ...list, size: 100 }, 'before: $before');
  const text = `query Earlier($id: ID!, $before: String) {
    node(id: $id) { ... on ${list.on} { page: ${page} } }
  }`;
  const { node } = await query<{ node: { page: Tail<Node> } | null }>(connection, text, {
    id,
    before,
  });
  if (!node) throw new Error(`GitHub lost sight of a list of ${list.field} while it was read`);
  return node.page;
}

/** Reads a list to its end, or until it has `enough`. A larger query may have brought a page. */
export async function allOf<Node>(
  connection: Connection,
  list: List,
  id: string,
  first?: Page<Node>,
  enough: (nodes: Node[]) => boolean = () => false,
): Promise<Node[]> {
  const text = `query More($id: ID!, $after: String) {
    node(id: $id) { ... on ${list.on} { page: ${firstPage(list, 'after: $after')} } }
  }`;
  const pages = first ? [first] : [];
  const nodes = () => pages.flatMap((page) => page.nodes).filter((node) => node !== null);
  while ((pages.at(-1)?.pageInfo.hasNextPage ?? true) && !enough(nodes())) {
    if (pages.length === MAX_PAGES)
      throw new Error(`More than ${MAX_PAGES} pages of ${list.field}`);
    const after = pages.at(-1)?.pageInfo.endCursor;
    const { node } = await query<{ node: { page: Page<Node> } | null }>(connection, text, {
      id,
      after,
    });
    if (!node) throw new Error(`GitHub lost sight of a list of ${list.field} while it was read`);
    pages.push(node.page);
  }
  return nodes();
}
