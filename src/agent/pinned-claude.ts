import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const PACKAGE = '@anthropic-ai/claude-code';
/** Until the package's install script has run, its `bin` is a short script that only complains. */
const PLACEHOLDER_MAX_BYTES = 64 * 1024;

/** The path of the Claude Code executable that Oompa depends on, as resolved from `importer`. */
export function pinnedClaude(importer: string = import.meta.url): string {
  const manifest = createRequire(importer).resolve(`${PACKAGE}/package.json`);
  const name = process.platform === 'win32' ? 'claude.exe' : 'claude';
  const native = `${PACKAGE}-${process.platform}-${process.arch}`;
  const folders = createRequire(manifest).resolve.paths(native) ?? [];
  const found = [
    join(dirname(manifest), 'bin', 'claude.exe'),
    ...folders.flatMap((folder) => [
      join(folder, native, name),
      join(folder, `${native}-musl`, name),
    ]),
  ].find((path) => existsSync(path) && statSync(path).size > PLACEHOLDER_MAX_BYTES);
  if (found) return found;
  throw new Error(
    `Claude Code's executable is missing, because ${native} is not installed. ` +
      'Install again with optional dependencies, or name another with --claude-bin.',
  );
}
