import type { Caller } from './access.js';
import { Refusal } from './http.js';
import type { Edit } from './post.js';
import type { Label } from './repository.js';
import type { World } from './world.js';

/** Who is asking. A view is an object of GraphQL fields, each a value or a function of arguments. */
export interface Asker {
  world: World;
  caller: Caller;
}

export interface Paging {
  first?: number;
  last?: number;
  after?: string;
  before?: string;
}

export const unresolved = (what: string) => new Refusal(404, `Could not resolve to ${what}.`);

export function connection<T extends object>(
  { world }: Asker,
  { first, last, after, before }: Paging,
  all: T[],
  view: (item: T) => unknown,
  isListed: (item: T) => boolean = () => true,
) {
  const { maxPageSize, countsAhead } = world.settings;
  const items = all.filter(isListed);
  const cursor = (index: number) => btoa(`cursor:${index}`);
  const position = (text: string) => Number(atob(text).split(':')[1]);
  let start = after ? position(after) + 1 : 0;
  let end = Math.min(before ? position(before) : Infinity, items.length);
  if (first != null) end = Math.min(end, start + Math.min(first, maxPageSize));
  if (last != null) start = Math.max(start, end - Math.min(last, maxPageSize));
  const nodes = () => items.slice(start, end).map((item) => view(item));
  return {
    totalCount: countsAhead ? all.length : items.length,
    nodes,
    edges: () => nodes().map((node, index) => ({ node, cursor: cursor(start + index) })),
    pageInfo: () => ({
      hasNextPage: end < items.length,
      hasPreviousPage: start > 0,
      startCursor: start < end ? cursor(start) : null,
      endCursor: start < end ? cursor(end - 1) : null,
    }),
  };
}

export function actorView({ world }: Asker, name?: string) {
  if (!name) return null;
  const { id, login, type, deleted } = world.account(name);
  if (deleted) return null;
  return { __typename: type, id: `U_${id}`, databaseId: id, login: login.replace(/\[bot\]$/, '') };
}

export const labelView = ({ id, name, color, description }: Label) => ({
  id: `LA_${id}`,
  name,
  color,
  description,
});

interface Written {
  id: number;
  nodeId: string;
  url: string;
  body: string;
  author: string;
  createdAt: string;
  edits: Edit[];
}

/** The fields of anything with an author and a body. */
export function writtenView(asker: Asker, text: Written) {
  const { author, createdAt, edits } = text;
  return {
    id: text.nodeId,
    fullDatabaseId: `${text.id}`,
    url: () => text.url,
    body: text.body,
    createdAt,
    author: () => actorView(asker, author),
    viewerDidAuthor: author === asker.caller.login,
    editor: () => actorView(asker, edits.at(-1)?.by),
    lastEditedAt: edits.at(-1)?.at ?? null,
    // Newest first. Once there is an edit, the original counts as a revision too.
    userContentEdits(paging: Paging) {
      const listed = edits.filter(asker.world.isListed);
      const revisions = listed.length > 0 ? [{ by: author, at: createdAt }, ...listed] : [];
      return connection(asker, paging, revisions.reverse(), ({ by, at }) => ({
        editedAt: at,
        editor: actorView(asker, by),
      }));
    },
  };
}
