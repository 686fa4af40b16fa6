import { posix } from 'node:path';
import { entriesOf, type Git } from './git.js';

export interface Submodule {
  name: string;
  /** From the top of the repository that holds it. */
  path: string;
  commit: string;
  /** Undefined if it cannot be fetched over HTTP. */
  url: string | undefined;
}

/** A commit's own submodules, not those inside them. `parentUrl` is where the commit came from. */
export async function submodulesOf(
  git: Git,
  commit: string,
  parentUrl: string,
): Promise<Submodule[]> {
  const args = ['config', '--no-includes', '-z', '--blob', `${commit}:.gitmodules`, '--list'];
  const settings = new Map(
    entriesOf((await git.attempt(args)).stdout).map(
      (entry) => entry.split('\n', 2) as [string, string],
    ),
  );
  const declared = [...settings].flatMap(([key, path]) => {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    if (!name || !path || settings.get(`submodule.${name}.update`) === 'none') return [];
    const url = addressOf(settings.get(`submodule.${name}.url`) ?? '', parentUrl);
    return { name, url, path: posix.normalize(path).replace(/\/$/, '') };
  });
  if (declared.length === 0) return [];
  const pointers = new Map(
    entriesOf(await git(['ls-tree', '-rdz', commit]))
      .map((entry) => /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [])
      .map(([, id, path]) => [path, id]),
  );
  return declared.flatMap((each) => {
    const id = pointers.get(each.path);
    return id ? { ...each, commit: id } : [];
  });
}

/** A submodule's address as a web address. SSH and `git:` hosts serve the same path over HTTPS. */
export function addressOf(written: string, parentUrl: string): string | undefined {
  const parent = new URL(parentUrl);
  if (/^\.\.?\//.test(written)) return URL.parse(written, `${parentUrl.replace(/\/$/, '')}/`)?.href;
  const asUrl = written.includes('://')
    ? written
    : written.replace(/^([^/:]+):(?!:)\/?/, 'ssh://$1/');
  const url = URL.parse(asUrl);
  if (!url?.hostname || !/^(https?|ssh|git|git\+ssh):$/.test(url.protocol)) return undefined;
  const isWeb = url.protocol.startsWith('http');
  const isParents = isWeb ? url.host === parent.host : url.hostname === parent.hostname;
  const origin = isParents ? parent.origin : isWeb ? url.origin : `https://${url.hostname}`;
  return origin + url.pathname;
}

/** The submodule pointers that differ between two commits. */
export async function movedPointers(git: Git, from: string, to: string) {
  const raw = await git(['diff-tree', '-r', '-z', '--no-renames', from, to]);
  const changes = raw.matchAll(/:(\d{6}) (\d{6}) [^\0]*\0([^\0]*)\0/g);
  return [...changes].flatMap(([, before, after, path = '']) =>
    after === '160000' ? { path, isNew: before !== after } : [],
  );
}
