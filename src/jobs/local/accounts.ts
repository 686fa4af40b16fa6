// whoami, ssh, PostgreSQL and Python's getpass all fail for a uid that has no name.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOnHost } from './host.js';
import { idsIn, type IdBlock } from './id-block.js';

const ENTRIES = {
  passwd: (id: number) => `oompa-${id}:x:${id}:${id}:Oompa job:/nonexistent:/bin/sh\n`,
  group: (id: number) => `oompa-${id}:x:${id}:\n`,
};
const FILES = ['passwd', 'group'] as const;

/** Writes copies of the host's two files in which `ids` have names. Returns what to mount where. */
export function accountFiles(folder: string, ids: number[]): [source: string, target: string][] {
  return FILES.map((name) => {
    const { text, missing } = lacking(name, ids);
    writeFileSync(join(folder, name), text + missing, { mode: 0o644 });
    return [join(folder, name), `/etc/${name}`];
  });
}

/** For a container, where nothing can be mounted. The account has no password, so nobody can log in. */
export function addAccount(id: number): void {
  for (const name of FILES) {
    try {
      const { missing } = lacking(name, [id]);
      if (missing) appendFileSync(`/etc/${name}`, missing);
    } catch {
      // /etc may be read-only, and most jobs do without a name.
    }
  }
}

export async function removeAccounts(uids: IdBlock): Promise<void> {
  for (const name of FILES) {
    const text = readFileSync(`/etc/${name}`, 'utf8');
    const added = idsIn(uids).filter((id) => text.includes(ENTRIES[name](id)));
    if (added.length === 0) continue;
    // sed replaces the file in one step. An entry that stays does no harm.
    const script = `/^oompa-(${added.join('|')}):/d`;
    await runOnHost(['sed', '-Ei', script, `/etc/${name}`]).catch(() => {});
  }
}

function lacking(name: keyof typeof ENTRIES, ids: number[]) {
  const text = readFileSync(`/etc/${name}`, 'utf8');
  const known = new Set(text.split('\n').map((line) => line.split(':')[2]));
  const missing = ids
    .filter((id) => !known.has(String(id)))
    .map(ENTRIES[name])
    .join('');
  return { text, missing: missing && !text.endsWith('\n') ? `\n${missing}` : missing };
}
