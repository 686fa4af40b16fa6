import { MAX_LIST_CHARACTERS, MAX_LIST_ENTRIES, type Unread } from '../core/snapshot.js';
import type { Allowance } from './allowance.js';
import type { Connection } from './connection.js';
import { LAG_MS, lastPage, pageBefore, query, type List, type Tail } from './graphql.js';

const PAGE = 100;
/** Of a list that is remembered, this many entries mostly reach back to what is known. */
const NEWS = 20;
/** Enough to hold all that GitHub lets one account write between two reads. */
const KEPT_PAST_LIMIT = 300;

interface Entry {
  id: string;
  createdAt?: string;
}

interface Kept {
  list: List;
  nodes: Entry[];
  /** Whether `nodes` go back to the start of the list. */
  whole: boolean;
  /** Set once reading it has met a limit, so that it is not read that far again. */
  tooLong: boolean;
}

/** The lists of one item that are longer than a page, from one read to the next. */
export type ListMemory = Map<string, Kept>;

const sizes = new WeakMap<Entry, number>();

function sizeOf(nodes: Entry[]): number {
  return nodes.reduce((sum, node) => {
    if (!sizes.has(node)) sizes.set(node, JSON.stringify(node).length);
    return sum + (sizes.get(node) ?? 0);
  }, 0);
}

export const charactersIn = (memory: ListMemory) =>
  [...memory.values()].reduce((sum, { nodes }) => sum + sizeOf(nodes), 0);

const present = <Node>({ nodes }: Tail<Node>) => nodes.filter((node) => node !== null);

function haveInCommon(some: Entry[], others: Entry[]): boolean {
  const ids = new Set(others.map(({ id }) => id));
  return some.some(({ id }) => ids.has(id));
}

/**
 * The lists that anyone can add to, for one read of an item. Each is read from its end back to what
 * is remembered. Only if the count is then wrong, as after a deletion, is it read further.
 */
export class LongLists {
  /** Why some list lacks its older entries. */
  unread?: Unread;
  /** The queries that were made besides those for pages, which the allowance has counted. */
  queries = 0;
  /** The entries that this read has from memory alone, and the list that each is in. */
  private readonly remembered = new Map<string, Entry[]>();

  constructor(
    private readonly connection: Connection,
    private readonly memory: ListMemory,
    private readonly allowance: Allowance,
    private readonly now: number,
  ) {}

  /** Selects the end of a list, for `read` to go on from. */
  select(list: List): string {
    const isKept = [...this.memory.values()].some(
      (kept) => kept.list.on === list.on && kept.list.field === list.field,
    );
    return lastPage(isKept ? { ...list, size: NEWS } : list);
  }

  /** The list, oldest first, from the last page that a larger query has brought. */
  async read<Node extends Entry>(list: List, id: string, tail: Tail<Node>): Promise<Node[]> {
    const key = `${id}/${list.field}`;
    if (!tail.pageInfo.hasPreviousPage) {
      this.memory.delete(key);
      return present(tail);
    }
    const kept = this.memory.get(key);
    const total = list.uncounted ? 0 : tail.totalCount;
    const isOver = (nodes: Entry[]) =>
      nodes.length > MAX_LIST_ENTRIES || sizeOf(nodes) > MAX_LIST_CHARACTERS;
    let [fresh, page, older] = [present(tail), tail, [] as Entry[]];
    while (page.pageInfo.hasPreviousPage && !isOver(fresh)) {
      const overlap = kept?.nodes.findLastIndex((node) => node.id === fresh[0]?.id) ?? -1;
      older = kept?.nodes.slice(0, Math.max(0, overlap)) ?? [];
      const joins = overlap >= 0 && kept?.whole;
      if (joins && (list.uncounted || older.length + fresh.length === total)) break;
      const pagesLeft = Math.max(1, Math.ceil((total - fresh.length) / PAGE));
      const goesOn =
        kept && overlap < 0 && !haveInCommon(fresh, kept.nodes.slice(-PAGE))
          ? this.allowance.takePage('news')
          : total <= MAX_LIST_ENTRIES &&
            !kept?.tooLong &&
            this.allowance.takePage('older', pagesLeft);
      if (!goesOn) break;
      page = await pageBefore<Node>(this.connection, list, id, page.pageInfo.startCursor);
      [fresh, older] = [[...present(page), ...fresh], []];
    }

    const joined = !!kept?.whole && kept.nodes.some((node) => node.id === fresh[0]?.id);
    const all = [...(older as Node[]), ...fresh];
    const tooLong = isOver(all) || !!kept?.tooLong;
    const isPastLimit = tooLong || total > MAX_LIST_ENTRIES;
    const whole = !isPastLimit && (joined || !page.pageInfo.hasPreviousPage);
    if (!whole && this.unread !== 'too-long') this.unread = isPastLimit ? 'too-long' : 'too-busy';
    const nodes = isPastLimit ? all.slice(-KEPT_PAST_LIMIT) : all;
    // With no count to show an entry that is listed late, what is that recent is read each time.
    const isSettled = ({ createdAt = '' }: Entry) => this.now - Date.parse(createdAt) > LAG_MS;
    this.memory.set(key, {
      list,
      nodes: list.uncounted ? nodes.filter(isSettled) : nodes,
      whole,
      tooLong,
    });
    for (const node of older) this.remembered.set(node.id, nodes);
    return nodes;
  }

  /** Whether an entry may have changed since it was read. */
  isRemembered(id: string): boolean {
    return this.remembered.has(id);
  }

  /** Some nodes by id, a page's worth at most. One that has been deleted is null. */
  async fetch<Node>(ids: string[], select: string): Promise<(Node | null)[]> {
    this.queries++;
    const text = `query Again($ids: [ID!]!) { nodes(ids: $ids) { ${select} } }`;
    return (await query<{ nodes: (Node | null)[] }>(this.connection, text, { ids })).nodes;
  }

  /** Reads remembered entries again, in the lists that `read` gave. Says whether there were any. */
  async refresh(wanted: string[], select: string): Promise<boolean> {
    const ids = [...new Set(wanted)].filter((id) => this.isRemembered(id)).slice(-PAGE);
    if (ids.length === 0) return false;
    const nodes = await this.fetch<Entry>(ids, select);
    for (const [index, id] of ids.entries()) {
      const list = this.remembered.get(id) ?? [];
      const place = list.findIndex((node) => node.id === id);
      const node = nodes[index];
      if (place >= 0) list.splice(place, 1, ...(node ? [node] : []));
      this.remembered.delete(id);
    }
    return true;
  }
}
