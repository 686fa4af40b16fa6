import { expect, test } from '@jest/globals';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pinnedClaude } from '../../src/agent/pinned-claude.js';
import { tempDirectory } from '../support/temp.js';

const NATIVE = `claude-code-${process.platform}-${process.arch}/claude`;
const BIN = 'claude-code/bin/claude.exe';
const EXECUTABLE = 'x'.repeat(100_000);

/** Oompa as a package, beside its dependencies. */
function install(files: Record<string, string>) {
  const modules = join(tempDirectory(), 'node_modules');
  const pathOf = (name: string) => join(modules, '@anthropic-ai', name);
  for (const [name, content] of Object.entries({ 'claude-code/package.json': '{}', ...files })) {
    mkdirSync(dirname(pathOf(name)), { recursive: true });
    writeFileSync(pathOf(name), content);
  }
  return { importer: join(modules, 'oompa/dist/agent/pinned-claude.js'), pathOf };
}

test('an installed package finds the executable beside it', () => {
  const { importer, pathOf } = install({ [BIN]: EXECUTABLE });

  expect(pinnedClaude(importer)).toBe(pathOf(BIN));
});

test("where install scripts were skipped, the platform's own package is used", () => {
  const { importer, pathOf } = install({ [BIN]: 'echo placeholder', [NATIVE]: EXECUTABLE });

  expect(pinnedClaude(importer)).toBe(pathOf(NATIVE));
});

test('with no executable at all, the error says how to get one', () => {
  const { importer } = install({ [BIN]: 'echo placeholder' });

  expect(() => pinnedClaude(importer)).toThrow(/optional dependencies.*--claude-bin/);
});
