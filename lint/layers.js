import { existsSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath, URL } from 'node:url';
import ts from 'typescript';

/** The folders of src/, lowest first. Each may import itself, and the rows above it. */
export const LAYERS = [
  ['text'],
  ['core', 'process'],
  ['config', 'git', 'state'],
  ['github', 'agent', 'workflows'],
  ['gateway', 'tasks'],
  ['jobs', 'publish'],
  ['pipeline'],
  ['refine'],
  ['worker'],
  ['cli'],
];

const SOURCE = fileURLToPath(new URL('../src', import.meta.url));
const folderOf = (file) => relative(SOURCE, file).split(sep)[0];
const levelOf = (file) => LAYERS.findIndex((row) => row.includes(folderOf(file)));

/** The project's own files that a text imports, types and `import()` included. */
function importsIn(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName, pos }) => ({
      target: resolve(dirname(file), fileName.replace(/\.js$/, '.ts')),
      pos,
    }));
}

/** A chain of imports from one file to another, if there is one. */
function chain(from, to, seen) {
  if (from === to) return [to];
  if (seen.has(from) || !existsSync(from)) return undefined;
  seen.add(from);
  for (const { target } of importsIn(from, readFileSync(from, 'utf8'))) {
    // An import of a lower layer cannot lead back up.
    const rest = folderOf(target) === folderOf(to) && chain(target, to, seen);
    if (rest) return [from, ...rest];
  }
}

/** An ESLint rule: imports run one way between the layers, and in no circle within one. */
export const layers = {
  create: ({ filename, sourceCode, report }) => ({
    Program() {
      const fail = (pos, message) => report({ loc: sourceCode.getLocFromIndex(pos), message });
      if (levelOf(filename) < 0) return fail(0, 'Give this folder its place in lint/layers.js.');
      const seen = new Set();
      for (const { target, pos } of importsIn(filename, sourceCode.text)) {
        const [own, other] = [folderOf(filename), folderOf(target)];
        if (own !== other) {
          if (levelOf(target) >= levelOf(filename)) fail(pos, `${own}/ may not import ${other}/.`);
          continue;
        }
        const circle = chain(target, filename, seen)?.map((file) => relative(SOURCE, file));
        if (circle) fail(pos, `This import leads back here: ${circle.join(' > ')}`);
      }
    },
  }),
};
