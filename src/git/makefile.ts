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

/** Knows plain variables, a few functions, and the usual ways to name the top folder or a file's own. */
function expand(text: string, definitions: string, folder = '.'): string {
  const valueOf = (_: string, name: string) => {
    const lines = [
      ...definitions.matchAll(new RegExp(`^(?:export )?${name}[ \\t]*([:?+]*)=([^#\\n]*)`, 'gm')),
    ];
    const values = lines.filter(([, how], index) => index === 0 || how === '+');
    return values.map(([, , value = '']) => value.trim()).join(' ') || '.';
  };
  let words = text;
  // Each round replaces the innermost calls.
  for (let depth = 0; depth < 10 && words.includes('$'); depth++) {
    words = words
      .replaceAll('$(MAKEFILE_LIST)', `${folder}/Makefile`)
      .replace(VARIABLE, valueOf)
      .replace(/\$\((\w+)\s+([^()$]*)\)/g, (_, name: string, given: string) => call(name, given))
      .slice(0, 10_000);
  }
  return words;
}

function call(name: string, given: string): string {
  const [first = '', last = first] = [given.split(',', 1)[0], given.split(',').at(-1)];
  if (name === 'addprefix') return last.trim().replace(/\S+/g, (each) => first.trim() + each);
  if (name === 'dir') return `${posix.dirname(given.trim())}/`;
  // `pwd` and `git rev-parse --show-toplevel` both give the top.
  return name === 'shell' ? '.' : last.trim();
}

function includesOf(text: string, definitions: string, folder: string): string[] {
  return [...text.matchAll(/^ *[-s]?include[ \t]+([^#\r\n]+)/gm)]
    .flatMap(([, list = '']) => expand(list, definitions, folder).split(/\s+/))
    .filter(Boolean)
    .map((word) => posix.normalize(word));
}

/** `make lint` and `make test`, where the Makefile has them. */
export function makeCommands({ makefile = '' }: { makefile?: string }): string[] {
  const outsideDefines = makefile.replace(/^define [^]*?^endef/gm, '');
  const rules = [...outsideDefines.matchAll(/^([^\s:=#][^:=#\n]*):(?!:?=)/gm)];
  const targets = rules.flatMap(([, names = '']) => expand(names, makefile).trim().split(/\s+/));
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
