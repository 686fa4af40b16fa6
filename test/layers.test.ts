import { expect, test } from '@jest/globals';
import { Linter } from 'eslint';
import { layers } from '../lint/layers.js';

function complaints(filename: string, code: string) {
  const config = {
    files: ['**/*.ts'],
    plugins: { oompa: { rules: { layers } } },
    rules: { 'oompa/layers': 2 },
  };
  return new Linter()
    .verify(code, config, `${process.cwd()}/${filename}`)
    .map(({ message }) => message);
}

test.each([
  ['a lower layer', 'src/worker/new.ts', '../core/decide.js', []],
  ['its own folder', 'src/core/new.ts', './decide.js', []],
  ['a higher layer', 'src/core/new.ts', '../worker/worker.js', [/may not import worker/]],
  ['a folder beside it', 'src/git/new.ts', '../state/store.js', [/may not import state/]],
  ['a file that imports only its types', 'src/core/record.ts', './events.js', [/leads back/]],
  ['anything, from a folder with no place', 'src/misc/new.ts', './other.js', [/its place/]],
])('the lint rule judges an import of %s', (_, filename, target, wanted) => {
  expect(complaints(filename, `import '${target}';`)).toEqual(
    wanted.map((it) => expect.stringMatching(it)),
  );
});
