import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';

export interface GitObject {
  oid: string;
  type: string;
  content: Buffer;
}

/**
 * Reads objects from their own files, which is far quicker than starting git. Git packs objects
 * only when a hundred or more arrive at once. An answer of undefined means "ask git".
 */
export class LooseObjects {
  #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** `name` is an object id, or a commit id, a colon and a path. Null if the path is not there. */
  find(name: string): GitObject | null | undefined {
    const [, oid, path] = /^([0-9a-f]{40})(?::(.*))?$/s.exec(name) ?? [];
    if (path === undefined) return this.#read(oid);
    let object = this.#read(this.#headers(oid, 'tree')?.[0]);
    for (const step of path.split('/').filter(Boolean)) {
      if (!object) return undefined;
      const entry = object.type === 'tree' && entryOf(object.content, step);
      if (!entry) return null;
      object = this.#read(entry);
    }
    return object;
  }

  isAncestor(older: string, newer: string): boolean | undefined {
    const reached = new Set([newer]);
    for (const oid of reached) {
      if (oid === older) return true;
      const parents = this.#headers(oid, 'parent');
      if (!parents) return undefined;
      for (const parent of parents) reached.add(parent);
    }
    return /^[0-9a-f]{40}$/.test(older) ? false : undefined;
  }

  #headers(oid: string, name: string) {
    const commit = this.#read(oid);
    if (commit?.type !== 'commit') return undefined;
    const lines = commit.content.toString().split('\n\n')[0].split('\n');
    return lines.filter((line) => line.startsWith(`${name} `)).map((line) => line.split(' ')[1]);
  }

  #read(oid = ''): GitObject | undefined {
    try {
      const raw = inflateSync(readFileSync(join(this.#directory, oid.slice(0, 2), oid.slice(2))));
      const type = raw.toString('ascii', 0, raw.indexOf(' '));
      return { oid, type, content: raw.subarray(raw.indexOf(0) + 1) };
    } catch {
      return undefined;
    }
  }
}

/** Each entry of a tree is a mode, a space, a name, a zero byte and the 20 bytes of an id. */
function entryOf(tree: Buffer, name: string) {
  for (let at = 0, end; at < tree.length; at = end + 21) {
    end = tree.indexOf(0, at);
    const found = tree.toString('utf8', tree.indexOf(' ', at) + 1, end) === name;
    if (found) return tree.toString('hex', end + 1, end + 21);
  }
  return undefined;
}
