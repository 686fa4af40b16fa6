import { posix } from 'node:path';
import { styleOf, type CommitStyle } from '../text/commit-style.js';
import { entriesOf, type Git } from './git.js';
import { usesLfs } from './lfs.js';
import { MAKEFILES, readMakefile } from './makefile.js';

/** What a repository says about how to work in it. */
export interface Project {
  /** The conventions file, then the files that it imports. */
  conventions: { path: string; text: string }[];
  template?: string;
  /** With all that it includes. */
  makefile?: string;
  style: CommitStyle;
  usesLfs: boolean;
}

const MAX_FILE_BYTES = 10_000_000;
/** For the conventions together, and for the template, since both go into a prompt. */
const MAX_CHARACTERS = 200_000;
const MAX_IMPORTS = 50;

const CONVENTIONS = [/^claude\.md$/i, /^\.claude\/claude\.md$/i, /^agents\.md$/i];
const TEMPLATES = [/^\.github\/[^/]+$/, /^[^/]+$/, /^docs\/[^/]+$/];
const TEMPLATE_NAME = /(^|\/)pull_request_template(\.md|\.txt)?$/i;
const COMMIT_RULES = /^(\.github\/)?(\.?commitlint(rc|\.config)(\.\w+)?|\.gitlint)$/;
const SUBJECTS_READ = 40;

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
  const all = async () => entriesOf(await git(['ls-tree', '-rz', '--name-only', commit]));
  const [conventions, template, makefile, rules = '', log, lfs] = await Promise.all([
    withImports(first(CONVENTIONS), read),
    readTemplate(),
    readMakefile(
      MAKEFILES.find((name) => paths.includes(name)),
      { read, all },
    ),
    read(first([COMMIT_RULES]) ?? first([/^package\.json$/])),
    git(['log', '--no-merges', `-${SUBJECTS_READ}`, '--format=%P%x00%ae%x00%s', commit]),
    usesLfs(git, commit),
  ]);
  // Neither "Initial commit" nor a dependency bot shows how the project's people write.
  const subjects = log.split('\n').flatMap((line) => {
    const [parents, email = '', subject = ''] = line.split('\0');
    return parents && !email.includes('[bot]') ? subject : [];
  });
  const style = styleOf(subjects, rules, conventions.map(({ text }) => text).join('\n'));
  const cutTemplate = template?.slice(0, MAX_CHARACTERS);
  return { conventions, template: cutTemplate, makefile, style, usesLfs: lfs };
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
