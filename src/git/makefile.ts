import { posix } from 'node:path';
import picomatch from 'picomatch';

/** In the order in which make looks for them. */
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const MAX_FILES = 100;
const SCRIPT = /\.(sh|bash|py|pl|[cm]?js)$|(^|\/)[^.]+$/;
const VARIABLE = /\$[({](\w+)[)}]/g;

interface Files {
  read(path: string): Promise<string | undefined>;
  /** Every path in the repository. */
  all(): Promise<string[]>;
}

/** A Makefile's text, followed by that of all that it includes. Running make to ask would run its code. */
export async function readMakefile(name: string | undefined, files: Files) {
  const paths = new Set(name ? [name] : []);
  let all: string[] | undefined;
  let whole: string | undefined;
  for (const path of paths) {
    const text = ((await files.read(path)) ?? '').replace(/\\\r?\n/g, ' ');
    whole = whole === undefined ? text : `${whole}\n${text}`;
    for (const pattern of includesOf(text, whole, posix.dirname(path))) {
      const matches = picomatch(pattern, { dot: true, noext: true });
      const found = (all ??= await files.all()).filter((each) => matches(each));
      for (const each of found) if (paths.size < MAX_FILES) paths.add(each);
    }
  }
  return whole;
}

/** Knows plain variables, `wildcard` and `addprefix`, and the usual ways to name a file's own folder. */
function includesOf(text: string, definitions: string, folder: string): string[] {
  const valueOf = (_: string, name: string) => {
    const value =
      new RegExp(`^(?:export )?${name}\\s*[:?]*=(.*)`, 'm').exec(definitions)?.[1] ?? '.';
    if (value.includes('MAKEFILE_LIST')) return `${folder}/`;
    return value.includes('$(shell') ? '.' : value.trim();
  };
  return [...text.matchAll(/^ *[-s]?include[ \t]+([^#\r\n]+)/gm)].flatMap(([, list = '']) => {
    let words = list.replace(/\$\(dir \$\(\w+ \$\(MAKEFILE_LIST\)\)\)/g, `${folder}/`);
    for (let depth = 0; depth < 3; depth++)
      words = words.replace(VARIABLE, valueOf).slice(0, 10_000);
    return words
      .replace(/\$\(addprefix\s+([^,]*),([^)]*)\)/g, (_, prefix: string, names: string) =>
        names.replace(/\S+/g, (each) => prefix.trim() + each),
      )
      .replace(/\$\((?:wildcard|sort)\s|\)/g, ' ')
      .split(/\s+/)
      .filter(Boolean)
      .map((word) => posix.normalize(word));
  });
}

/** `make lint` and `make test`, where the Makefile has them. */
export function makeCommands({ makefile = '' }: { makefile?: string }): string[] {
  const rules = [...makefile.matchAll(/^([^\s:=#][^:=#\n]*):(?!:?=)/gm)];
  const targets = rules.flatMap(([, names = '']) => names.trim().split(/\s+/));
  return ['lint', 'test'].filter((name) => targets.includes(name)).map((name) => `make ${name}`);
}

/** Which of the changed files decide what the commands do. A pass means less once they change. */
export function scriptsAmong(
  changed: string[],
  commands: string[],
  project: { makefile?: string },
): string[] {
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
