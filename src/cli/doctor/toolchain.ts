import type { RepositorySettings } from '../../core/settings.js';
import { makeCommands, MAKEFILES } from '../../git/makefile.js';
import type { Shell } from '../../process/command.js';
import { failed, some, unlessAny, warning, type Finding } from './finding.js';
import { isOlder, versionOf } from './programs.js';

export interface Needs extends Pick<RepositorySettings, 'setup' | 'verify'> {
  repository: string;
  /** Those of `TELLING_FILES` that it has, with their text. */
  files: Map<string, string>;
}

const PROGRAM_FOR = {
  'go.mod': 'go',
  'package.json': 'node',
  'Cargo.toml': 'cargo',
  'pyproject.toml': 'python3',
  'requirements.txt': 'python3',
  Gemfile: 'ruby',
  'pom.xml': 'java',
  'build.gradle': 'java',
  'build.gradle.kts': 'java',
};
export const TELLING_FILES = [...MAKEFILES, ...Object.keys(PROGRAM_FOR)];

const CHECK = 'Toolchain';
const PRINT_MISSING = 'for name; do command -v "$name" >/dev/null || echo "$name"; done';
const INSTALL =
  "Install it on the worker's PATH. Name any other folder that it needs in --sandbox-path.";
/** These are sure to answer `--version`. Another program may not know it, and yet be sound. */
const TELLS_VERSION =
  /^(git|make|cmake|node|npm|npx|yarn|pnpm|cargo|rustc|python3?|pip3?|uv|ruby|bundle|mvn|gradle|dotnet|gcc|php)$/;
const VERSION_ARGUMENT: Record<string, string> = { go: 'version', java: '-version' };
/** What a shell, the loader or a version manager's shim exits with if it cannot start a program. */
const CANNOT_START = [126, 127];
/** A shell's own commands, such as `cd`, have no file to run. */
const RUN_IF_A_FILE = 'case $(command -v "$1") in /*) exec "$@"; esac';
/** From this version on, Go fetches the one that a module asks for. */
const SELF_UPDATING_GO = '1.21';

/** The programs that a shell line starts by name. A path is the repository's own business. */
export function programsOf(line: string): string[] {
  const bare = line.replace(/\\\n/g, ' ').replace(/'[^']*'|"[^"]*"|\$\([^)]*\)|(?<!\S)#.*/g, '_');
  const start =
    /^[\s({!]*(?:(?:if|then|else|do|\w+=\S*)\s+)*(?!(?:if|then|else|do|fi|done)(?:\s|$))([a-z][\w.+-]*)(?=[\s)]|$)/i;
  return bare.split(/&&|[;|\n]/).flatMap((part) => start.exec(part)?.[1] ?? []);
}

/** Looks, from inside the sandbox, for what the repositories' commands and files call for. */
export async function checkToolchain(shell: Shell, cwd: string, all: Needs[]): Promise<Finding[]> {
  const wanted = all.map((needs) => ({ ...needs, programs: programsFor(needs) }));
  const programs = [...new Set(['git', ...wanted.flatMap((each) => each.programs)])];
  const ran = await shell({
    argv: ['/bin/sh', '-c', PRINT_MISSING, 'sh', ...programs],
    cwd,
  });
  if (ran.exitCode !== 0) return [failed(CHECK, ran.stderr, "Check the worker's PATH.")];

  const missing = ran.stdout.split('\n').filter(Boolean);
  const problems = missing.map((program) => {
    const users = wanted.filter((each) => each.programs.includes(program));
    const names = some(users.map(({ repository }) => repository)) || 'every repository';
    return failed(CHECK, `The sandbox has no ${program}, for ${names}`, INSTALL);
  });
  const present = programs.filter((program) => !missing.includes(program));
  const broken = await Promise.all(present.map((program) => tryOut(shell, cwd, program)));
  problems.push(...broken.flat());
  if (present.includes('go') && broken[present.indexOf('go')]?.length === 0) {
    problems.push(...(await checkGo(shell, cwd, all)));
  }
  return [
    ...unlessAny(problems, CHECK, `The sandbox has ${programs.join(', ')}`),
    ...all.flatMap(checkContainers),
  ];
}

/** Being on PATH is not enough: rustup's `cargo`, for one, is only a link to a toolchain elsewhere. */
async function tryOut(shell: Shell, cwd: string, program: string): Promise<Finding[]> {
  const words = [program, VERSION_ARGUMENT[program] ?? '--version'];
  const argv = ['/bin/sh', '-c', RUN_IF_A_FILE, 'sh', ...words];
  const ran = await shell({ argv, cwd }, { timeoutMs: 30_000, keepLast: 500 });
  const mustPass = TELLS_VERSION.test(program) || program in VERSION_ARGUMENT;
  if (mustPass ? ran.exitCode === 0 : !CANNOT_START.includes(ran.exitCode ?? 0)) return [];
  const said = (ran.stderr.trim() || ran.stdout.trim()).slice(-500);
  return [failed(CHECK, `\`${words.join(' ')}\` fails in the sandbox. ${said}`, INSTALL)];
}

function makefileOf({ files }: Needs): string | undefined {
  return MAKEFILES.map((name) => files.get(name)).find((text) => text !== undefined);
}

function commandsOf(needs: Needs): string[] {
  const byDefault = makeCommands({ makefile: makefileOf(needs) });
  return [...needs.setup, ...(needs.verify ?? byDefault)];
}

function programsFor(needs: Needs): string[] {
  const implied = Object.entries(PROGRAM_FOR).filter(([file]) => needs.files.has(file));
  return [...commandsOf(needs).flatMap(programsOf), ...implied.map(([, program]) => program)];
}

async function checkGo(shell: Shell, cwd: string, all: Needs[]): Promise<Finding[]> {
  try {
    const version = await versionOf(shell, cwd, ['go', 'version']);
    return all.flatMap(({ repository, files }) => {
      const asked = /^go\s+([\d.]+)/m.exec(files.get('go.mod') ?? '')?.[1];
      if (!asked || !isOlder(version, asked) || !isOlder(version, SELF_UPDATING_GO)) return [];
      return failed(
        CHECK,
        `The sandbox has Go ${version}, and ${repository} needs ${asked}`,
        INSTALL,
      );
    });
  } catch (error) {
    return [failed(CHECK, error, INSTALL)];
  }
}

function checkContainers(needs: Needs): Finding[] {
  const commands = commandsOf(needs);
  const makefile = !needs.verify && commands.length > needs.setup.length ? makefileOf(needs) : '';
  if (!/\b(?:docker|podman)\b/.test([...commands, makefile].join('\n'))) return [];
  const text = `The checks of ${needs.repository} may need containers, which the sandbox cannot run`;
  return [
    warning(CHECK, text, 'List commands that need none under `verify` in .github/oompa.yml.'),
  ];
}
