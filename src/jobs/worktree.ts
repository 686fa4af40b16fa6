import { hash } from 'node:crypto';
import type { Take } from '../core/work.js';
import { entriesOf, GitError } from '../git/git.js';
import { shorten } from '../text/cut.js';
import { Checkout, patternFor } from './checkout.js';
import type { CommandResult } from './commands.js';
import { JobLost } from './executor.js';

/** It has to fit in an argument. */
const MAX_MESSAGE = 10_000;
const MAX_LEFT_OUT = 200;
/** Past this many, the files that setup made are ignored by the folder. */
const MAX_SETUP_FILES = 1000;

/** What to commit of a run's work. `everything` takes new files even beside the agent's commits. */
export interface Taking {
  take: Take | 'everything';
  message: string;
  /** The published commit that the work builds on, if that is not where the run began. */
  base?: string;
}

/**
 * Each script starts with this. Three notes are kept in git's folder: `from`, the commit that the
 * run began at; `setup`, a hash of the setup that has run; and `uncommitted`, the commit that HEAD
 * stands at for as long as the agent has made no commit of its own in this piece of work.
 */
const PRELUDE = `dir=$(git rev-parse --absolute-git-dir)
note() { cat "$dir/oompa-$1" 2>/dev/null || echo; }
clear_locks() { rm -f -- "$dir/index.lock" "$dir/HEAD.lock" "$dir/refs/heads/$1.lock"; }
`;

const INSPECT = `changes=$(git --no-optional-locks status --porcelain)
git rev-parse HEAD 'HEAD^{tree}' "$1^{tree}"
note from; note setup; note uncommitted
[ -z "$changes" ] && echo || echo dirty
git ls-files -v | grep -q '^[a-zS]' && echo hides-edits || :`;

/** Takes the branch and the commit, and on stdin the files to keep. */
const RESET = `echo none > "$dir/oompa-from"
clear_locks "$1"
rm -rf -- "$dir/rebase-merge" "$dir/rebase-apply" "$dir/sequencer"
cat > "$dir/oompa-left-out"
cp "$dir/oompa-exclude" "$dir/info/exclude"
git symbolic-ref HEAD "refs/heads/$1"
git reset --quiet --hard "$2" --
git -c core.excludesFile="$dir/oompa-left-out" clean -ffdq`;

/** Takes the branch and the notes `from` and `uncommitted`, and on stdin the refs to move. */
const BEGIN = `clear_locks "$1"
git update-ref --no-deref --stdin || :
[ -z "$3" ] || echo "$3" > "$dir/oompa-uncommitted"
echo "$2" > "$dir/oompa-from"`;

/** A submodule that stands elsewhere than its pointer says would be committed as a move. */
const ALIGN_SUBMODULES = `git diff-files -z --name-only --ignore-submodules=dirty | xargs -0 sh -c '
for path; do
  [ -e "$path/.git" ] && commit=$(git rev-parse -q --verify ":0:$path") || continue
  git -C "$path" checkout -q --detach "$commit" || git update-index --assume-unchanged -- "$path"
done' sh`;

/**
 * Takes the branch, what to take, the commit that the run began at, the message, and the published
 * commit. An agent that checked out another commit to look at it has not asked for that commit's
 * files to be published, so away from its branch only new commits on the published one count.
 */
const COMMIT = `has() { git merge-base --is-ancestor "$2" "$1"; }
if [ "$(git symbolic-ref -q HEAD)" != "refs/heads/$1" ] && tip=$(git rev-parse -q --verify "refs/heads/$1"); then
  if [ "$(git rev-parse HEAD)" != "$tip" ] && { has "$tip" HEAD || ! has HEAD "$5"; }; then
    git checkout --quiet --force "$1" --
  fi
fi >&2
if [ "$2" = commits ] && ! has HEAD "$5"; then git checkout --quiet --force -B "$1" "$3" -- >&2; fi
if [ "$2" != commits ]; then
  git add --update || { clear_locks "$1"; git add --update; }
  uncommitted=$(note uncommitted) sweep=
  if [ "$2" = everything ] || { [ "$(git rev-parse HEAD)" = "\${uncommitted:-$3}" ] && [ ! -e "$dir/MERGE_HEAD" ]; }; then
    sweep=yes
    if [ -s "$dir/oompa-left-out" ]; then git -c core.excludesFile="$dir/oompa-left-out" add --all
    else git add --all; fi
  fi
  if ! git diff-index --cached --quiet HEAD -- || [ -e "$dir/MERGE_HEAD" ]; then
    git commit --quiet --cleanup=whitespace --message "$4"
  fi
  [ -z "$sweep" ] || git rev-parse HEAD > "$dir/oompa-uncommitted"
fi >&2
printf '%s\\0' "$(git rev-parse --verify HEAD)"
git ls-files -z --others --exclude-standard --directory --no-empty-directory
[ ! -e .gitmodules ] || git diff -z --name-only --ignore-submodules=untracked`;

/** The checkout that the agent works in. It outlives a job, so the next may find it warm. */
export class Worktree extends Checkout {
  /**
   * Makes it ready for a run. It keeps unfinished work on top of `resume` if there is any, and
   * otherwise stands at the job's commit, with nothing else in it but the files in `keep`.
   */
  async prepare(options: { resume?: string; merge?: string; keep: string[]; continues?: boolean }) {
    const { resume, merge, keep, continues } = options;
    const { commit, branch, setup, refs } = this.job;
    const setupHash = hash('sha256', JSON.stringify(setup));
    const state = await this.inspect();
    const resumed =
      !!state &&
      !!resume &&
      (state.from || resume) === resume &&
      (!!state.dirty || state.head !== resume);
    let setupFailure: CommandResult | undefined;
    if (!resumed) {
      // What setup made still fits only if nobody else has changed a file since, a lock file say.
      const fits = state?.sameFiles && state.setup === setupHash && !state.hidesEdits;
      const warm = fits && (await this.reset(keep));
      if (!warm) setupFailure = await this.makeAnew(setupHash);
      if (merge) await this.startMerge(merge);
    }
    const input = Object.entries(refs)
      .filter(([name]) => name.startsWith('refs/remotes/'))
      .map(([name, id]) => `update ${name} ${id}\n`);
    const hasCommitted = continues && (!state || state.head !== state.uncommitted);
    const notes = resumed ? [resume, ''] : [commit, hasCommitted ? 'none' : commit];
    await this.steps(BEGIN, [branch, ...notes], input.join(''));
    return { resumed, setupFailure };
  }

  /**
   * Commits the run's edits to tracked files. New files that the agent never added are left out,
   * since they tend to be scratch, unless it has made no commit in the whole piece of work.
   */
  async commit(from: string, { take, message, base = from }: Taking) {
    const args = [this.job.branch, take, from, shorten(message, MAX_MESSAGE), base];
    const [head = '', ...leftOut] = entriesOf(await this.steps(COMMIT, args));
    await this.handOver(head);
    return { head, leftOut: leftOut.slice(0, MAX_LEFT_OUT) };
  }

  /** Undefined if it is missing or damaged. */
  private async inspect() {
    const lines = await this.steps(INSPECT, [this.job.commit]).catch(unlessDamaged);
    if (!lines) return undefined;
    const [head, tree, wantedTree, from, setup, uncommitted, dirty, hidesEdits] = lines.split('\n');
    return { head, sameFiles: tree === wantedTree, from, setup, uncommitted, dirty, hidesEdits };
  }

  private async reset(keep: string[]): Promise<boolean> {
    const { branch, commit } = this.job;
    const script = `${RESET}\n${ALIGN_SUBMODULES}`;
    const patterns = keep.map((path) => `${patternFor(path)}\n`).join('');
    return (
      (await this.steps(script, [branch, commit], patterns).catch(unlessDamaged)) !== undefined
    );
  }

  /** What setup makes counts as ignored from then on, and its edits to tracked files are undone. */
  private async makeAnew(setupHash: string): Promise<CommandResult | undefined> {
    try {
      await this.create();
      await this.keepLineEndings();
      const failure = await this.setUp();
      const made = this.job.setup.length > 0 ? await this.undoSetupsEdits() : [];
      await this.script(
        'cat >> .git/info/exclude; cp .git/info/exclude .git/oompa-exclude; echo "$1" > .git/oompa-setup',
        [failure ? 'failed' : setupHash],
        { input: `\n${made.map(patternFor).join('\n')}\n` },
      );
      return failure;
    } catch (error) {
      if (error instanceof JobLost && error.diskFull) await this.erase();
      throw error;
    }
  }

  /** Returns the files that setup made: one by one if they are few, so that others can join them. */
  private async undoSetupsEdits(): Promise<string[]> {
    const list = 'git ls-files -z --others --exclude-standard';
    const undo = `git reset --quiet --hard\n${ALIGN_SUBMODULES}\n${list}`;
    const files = entriesOf(await this.script(undo, []));
    if (files.length <= MAX_SETUP_FILES) return files;
    return entriesOf(await this.script(`${list} --directory --no-empty-directory`, []));
  }

  private async startMerge(commit: string): Promise<void> {
    const merge = 'git merge --quiet --no-commit --no-ff "$1" || [ -e "$dir/MERGE_HEAD" ]';
    await this.steps(`${merge}\n${ALIGN_SUBMODULES}`, [commit]);
  }

  private steps(script: string, args: string[], input?: string): Promise<string> {
    return this.script(PRELUDE + script, args, { input });
  }
}

function unlessDamaged(error: unknown): undefined {
  if (error instanceof GitError) return undefined;
  throw error;
}
