import { posix } from 'node:path';
import { entriesOf, type Git } from './git.js';

/** What a repository says about how to work in it. */
export interface Project {
  /** The conventions file, then the files that it imports. */
  conventions: { path: string; text: string }[];
  template?: string;
  makefile?: string;
}

const MAX_FILE_BYTES = 10_000_000;
/** For the conventions together, and for the template, since both go into a prompt. */
const MAX_CHARACTERS = 200_000;
const MAX_IMPORTS = 50;

const CONVENTIONS = [/^claude\.md$/i, /^\.claude\/claude\.md$/i, /^agents\.md$/i];
const TEMPLATES = [/^\.github\/[^/]+$/, /^[^/]+$/, /^docs\/[^/]+$/];
const TEMPLATE_NAME = /(^|\/)pull_request_template(\.md|\.txt)?$/i;
const SCRIPT = /\.(sh|bash|py|pl|[cm]?js)$|(^|\/)[^.]+$/;
/** In the order in which make looks for them. */
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

/** Reads from the mirror, so a link can lead only to another file of the same commit. */
export async function readProject(git: Git, commit: string): Promise<Project> {
  const list = async (...folders: string[]) =>
    entriesOf(await git(['ls-tree', '-z', '--name-only', commit, '--', ...folders]));
  const read = (path: string | undefined) => readFile(git, commit, path);
  const paths = await list('.', '.github/', '.claude/', 'docs/');
  const first = (patterns: RegExp[], among = paths) =>
    patterns.flatMap((pattern) => among.filter((path) => pattern.test(path)))[0];

  const readTemplate = async () => {
    const named = paths.filter((path) => TEMPLATE_NAME.test(path));
    const file =
      first(
        TEMPLATES,
        named.filter((path) => /\.\w+$/.test(path)),
      ) ?? first(TEMPLATES, named);
    if (!file) return undefined;
    return (await read(file)) ?? read((await list(`${file}/`))[0]);
  };
  const [conventions, template, makefile] = await Promise.all([
    withImports(first(CONVENTIONS), read),
    readTemplate(),
    read(MAKEFILES.find((name) => paths.includes(name))),
  ]);
  return { conventions, template: template?.slice(0, MAX_CHARACTERS), makefile };
}

/** `make lint` and `make test`, where the Makefile has them. */
export function makeCommands({ makefile = '' }: Project): string[] {
  const rules = [...makefile.matchAll(/^([^\s:=#][^:=#\n]*):(?!:?=)/gm)];
  const targets = rules.flatMap(([, names = '']) => names.trim().split(/\s+/));
  return ['lint', 'test'].filter((name) => targets.includes(name)).map((name) => `make ${name}`);
}

/** Which of the changed files decide what the commands do. A pass means less once they change. */
export function scriptsAmong(changed: string[], commands: string[], project: Project): string[] {
  const text = commands.join('\n');
  const usesMake = /\bmake\b/.test(text);
  const words = project.makefile?.match(/[\w./-]+/g) ?? [];
  const inMakefile = new Set(words.map((word) => word.replace(/^\.?\//, '')));
  return changed.filter(
    (path) =>
      text.includes(path) ||
      (usesMake && /(^|\/)(GNUmakefile|[Mm]akefile)$|\.mk$/.test(path)) ||
      (usesMake && SCRIPT.test(path) && inMakefile.has(path)) ||
      (/\b(npm|yarn|pnpm)\b/.test(text) && path === 'package.json'),
  );
}

async function withImports(
  start: string | undefined,
  read: (path: string) => Promise<string | undefined>,
): Promise<Project['conventions']> {
  const files = [];
  const paths = new Set(start ? [start] : []);
  let room = MAX_CHARACTERS;
  for (const path of paths) {
    if (room === 0) break;
    const text = (await read(path))?.slice(0, room);
    if (text === undefined) continue;
    files.push({ path, text });
    room -= text.length;
    const prose = text.replace(/```[^]*?```|`[^`\n]*`/g, '');
    for (const [, name = ''] of prose.matchAll(/(?:^|\s)@([\w.][\w./-]*\w)/g)) {
      const imported = posix.join(posix.dirname(path), name);
      if (paths.size < MAX_IMPORTS && !imported.startsWith('..')) paths.add(imported);
    }
  }
  return files;
}

async function readFile(git: Git, commit: string, path: string | undefined) {
  if (!path) return undefined;
  const found = await git(['cat-file', '--batch-check', '--follow-symlinks'], {
    input: `${commit}:${path}\n`,
  });
  const [, id, bytes] = /^(\w+) blob (\d+)$/.exec(found) ?? [];
  return id && Number(bytes) <= MAX_FILE_BYTES ? git(['cat-file', 'blob', id]) : undefined;
}
