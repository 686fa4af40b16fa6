import { posix } from 'node:path';
import { configEnv, entriesOf, GitError, gitIn, type Git } from '../git/git.js';
import { importPack, MAX_PACK_MB } from '../git/pack.js';
import { DISK_FULL, runInJob, type CommandResult } from './commands.js';
import { JobLost, type Runner } from './executor.js';
import type { Job } from './job.js';

const UNATTENDED = {
  'core.hooksPath': '/dev/null',
  'commit.gpgSign': 'false',
  'maintenance.auto': 'false',
};

/** Go, for one, leaves folders that their owner may not write to. */
const ERASE = 'rm -rf -- "$1" || { chmod -Rf u+rwX -- "$1"; rm -rf -- "$1"; }';

/** Takes the folder, the objects to borrow, the hash, any clone to inherit from, and the author. */
const CREATE = `${ERASE}
git init --quiet --template= --object-format="$3" "$1"
cd "$1/.git"
mkdir info
echo none > oompa-from
echo "$2" > objects/info/alternates
cat > packed-refs
if [ -n "$4" ]; then
  shared=$(git --git-dir="$4" rev-parse --path-format=absolute --git-common-dir)
  git config include.path "$shared/config"
  printf '[core]\\nbare = false\\n[lfs]\\nstorage = "%s/lfs"\\n' "$shared" >> config
  for file in shallow info/exclude info/attributes; do [ ! -e "$shared/$file" ] || cp "$shared/$file" $file; done
  if [ -e "$4/info/sparse-checkout" ]; then
    cp "$4/info/sparse-checkout" info/
    for key in core.sparseCheckout core.sparseCheckoutCone; do
      git config $key "$(git --git-dir="$4" config --type=bool --default=false $key)"
    done
  fi
  # Claude applies these permissions in the clone's own worktrees, and this is not one of them.
  local=.claude/settings.local.json
  if [ "$(basename "$shared")" = .git ] && [ -f "$shared/../$local" ]; then
    mkdir ../.claude
    cp "$shared/../$local" ../.claude/
    printf '\\n/%s\\n' $local >> info/exclude
  fi
fi
git config user.name "$5"
git config user.email "$6"
cd ..
git checkout --quiet --no-track -B "$7" "$8" --`;

/**
 * Takes the holder's folder, the path, name, address and commit, and the objects to borrow. It leaves
 * nothing for a `git submodule update --init` in the project's own scripts to do.
 */
const SUBMODULE = `cd "./$1"
git config "submodule.$3.url" "$4"
git config "submodule.$3.active" true
git init --quiet --template= --object-format="$(git rev-parse --show-object-format)" "./$2"
cd "./$2"
echo "$6" > .git/objects/info/alternates
git config remote.origin.url "$4"
git checkout --quiet --detach "$5" --`;

/**
 * A job's own git repository, which borrows the worker's objects. The project's code and the agent
 * can plant anything in it, so the worker touches it only through the job's runner.
 */
export class Checkout {
  readonly path: string;
  /** Where the project's commands and the agent start. */
  readonly cwd: string;
  readonly git: Git;
  private readonly env: Record<string, string>;

  constructor(
    readonly job: Job,
    private readonly runner: Runner,
    name = 'worktree',
  ) {
    this.path = posix.join(runner.folder, name);
    this.cwd = posix.join(this.path, job.subfolder ?? '');
    // The ceiling keeps a damaged checkout from being taken for a repository around it.
    this.env = { ...configEnv(UNATTENDED), GIT_CEILING_DIRECTORIES: posix.dirname(this.path) };
    this.git = gitIn(runner.shell, this.path, this.env);
  }

  /** Checks the job's commit out, in place of whatever was there. */
  async create(): Promise<void> {
    const { commit, branch, refs, author, repository } = this.job;
    const hash = commit.length === 40 ? 'sha1' : 'sha256';
    const args = [this.path, this.runner.objects, hash, repository.inherits ?? ''];
    const input = Object.entries(refs).map(([name, id]) => `${id} ${name}\n`);
    await this.script(CREATE, [...args, author.name, author.email, branch, commit], {
      cwd: this.runner.folder,
      input: input.join(''),
    });
  }

  async erase(): Promise<void> {
    await this.script(ERASE, [this.path], { cwd: this.runner.folder });
  }

  /** Checks the submodules out and runs the setup commands. Returns the one that failed, if any. */
  async setUp(): Promise<CommandResult | undefined> {
    for (const { holder, path, name, url, commit } of (
      await this.job.submodules?.at(this.job.commit)
    )?.present ?? []) {
      await this.script(SUBMODULE, [holder, path, name, url, commit, this.runner.objects]);
    }
    for (const command of this.job.setup) {
      const result = await this.run(command);
      if (!result.passed) return result;
    }
    return undefined;
  }

  run(command: string, timeoutMs = this.job.timeoutMs): Promise<CommandResult> {
    return runInJob({ ...this.job, timeoutMs }, this.runner.shell, this.cwd, command);
  }

  /**
   * A file that is stored with CRLF against its `.gitattributes` looks edited as soon as it is
   * checked out, and any commit would rewrite every line. Git is told to leave such files alone.
   */
  async keepLineEndings(): Promise<void> {
    const converted = ['text', 'eol=crlf', 'eol=lf'].map((attribute) => `:(attr:${attribute})`);
    const args = ['ls-files', '-z', '--eol', '--', ...converted, ':(exclude,attr:text=auto)'];
    const files = entriesOf(await this.git(args))
      .filter((entry) => /^i\/(crlf|mixed) /.test(entry))
      .map((entry) => entry.slice(entry.indexOf('\t') + 1));
    if (files.length === 0) return;
    const input = files.map((file) => `${patternFor(file)} -text\n`).join('');
    await this.script('cat >> .git/info/attributes', [], { input });
    await this.script('xargs -0 rm -f --; git reset -q --hard', [], { input: files.join('\0') });
  }

  /** Copies what is new in `head` to the worker's repository, which checks every object. */
  async handOver(head: string): Promise<void> {
    const { repository, commit } = this.job;
    if (head === commit) return;
    const chunks: Buffer[] = [];
    let bytes = 0;
    const args = ['pack-objects', '--quiet', '--revs', '--local', '--stdout'];
    await this.git(args, {
      input: `${head}\n^${commit}\n`,
      onStdout(chunk) {
        chunks.push(chunk);
        if ((bytes += chunk.length) <= MAX_PACK_MB * 1e6) return;
        throw new GitError(args, `The commits are over the limit of ${MAX_PACK_MB} MB.`);
      },
    });
    await importPack(repository.git, Buffer.concat(chunks), head);
  }

  /** Several commands in one shell script, since each start takes longer than they do. */
  async script(
    script: string,
    args: string[],
    { cwd = this.path, input }: { cwd?: string; input?: string } = {},
  ): Promise<string> {
    const argv = ['sh', '-ec', script, 'sh', ...args];
    const ran = await this.runner.shell({ argv, cwd, env: this.env }, { input });
    if (ran.exitCode === 0) return ran.stdout;
    if (DISK_FULL.test(ran.stderr)) throw new JobLost('The disk is full.', true);
    throw new GitError(['in the checkout'], ran.stderr || ran.stdout);
  }
}

/** A pattern for one path. `.gitattributes` has no way to escape a space, so `?` stands for it. */
export function patternFor(path: string): string {
  return `/${path.replace(/[\\*?[]/g, '\\$&').replace(/[ \t\r\n]/g, '?')}`;
}
