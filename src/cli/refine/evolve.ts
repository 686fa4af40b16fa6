import { randomBytes } from 'node:crypto';
import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { readCheckout } from './own-checkout.js';
import { gitIn } from '../../git/git.js';
import { authorEnv } from '../../git/mirror.js';
import type { Outcome } from '../../refine/outcome.js';
import { runTournament } from '../../refine/tournament.js';
import { inProcessExecutor, removeOwn } from '../../jobs/local/in-process.js';
import { Pipeline } from '../../pipeline/pipeline.js';
import { localShell } from '../../process/unconfined.js';
import type { EvolveFlags } from './flags.js';
import { atTerminal, ownEnvironment } from './terminal.js';
import { trustedRules } from './trusted-rules.js';

/** A git hook sets these, and they would aim every worktree's git at the person's checkout. */
const CHECKOUT_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE'];

const STAND_IN_AUTHOR = { name: 'Oompa', email: 'oompa@localhost' };

export async function evolve(command: Command): Promise<number> {
  const flags = command.opts<EvolveFlags>();
  const own = ownEnvironment();
  for (const name of CHECKOUT_VARIABLES) delete own[name];
  const checkout = await readCheckout(localShell(own), process.cwd());
  const { top, gitFolder, ownGitFolder, refs, subfolder, author = STAND_IN_AUTHOR } = checkout;
  const env = checkout.author ? own : { ...own, ...authorEnv(author) };
  const shell = localShell(env);
  const git = gitIn(shell, top);
  const allowed = await trustedRules(git, checkout, env);

  return atTerminal(command, { shell, allowed }, async (task, terminal) => {
    const { agent, signal, onEvent } = terminal;
    const notice = (text: string) => onEvent({ type: 'notice', text });
    if (checkout.hasUncommitted) {
      notice('Candidates start from your last commit, without your uncommitted changes.');
    }
    if (!checkout.author) {
      notice('Git has no user.name and user.email here, so the commits are made as Oompa.');
    }

    const directory = await realpath(await mkdtemp(join(tmpdir(), 'oompa-')));
    const executor = inProcessExecutor({ directory, env });
    const branchPrefix = `evolve-${randomBytes(3).toString('hex')}`;
    const objects = `${gitFolder}/objects`;
    const pipeline = new Pipeline({
      ...{ executor, refs, subfolder, author, signal, onEvent },
      repository: { id: 0, objects, git, inherits: ownGitFolder },
      workspace: 'evolve',
      branch: branchPrefix,
      agentIn: () => agent,
      setup: flags.setup ?? [],
      verify: flags.verify ?? [],
      trailers: [],
      // Nothing here would run a lost job again.
      lastTry: true,
    });
    try {
      const outcome = await runTournament({
        ...terminal,
        ...rulesFrom(flags),
        ...{ pipeline, branchPrefix, task },
        // The folders are temporary, so a file that was left out would be lost.
        take: 'everything',
        refPrefix: 'refs/heads/',
        base: checkout.head,
      });
      return succeeded(outcome);
    } finally {
      await executor.close();
      await removeOwn(directory);
    }
  });
}

function rulesFrom(flags: EvolveFlags) {
  return {
    rounds: flags.iterations,
    challengers: flags.challengers,
    patience: flags.patience,
    judgeRetries: flags.compareErrorRetries,
    keepBranches: flags.debugKeepBranches,
    implement: { systemPrompt: flags.systemPrompt, appendSystemPrompt: flags.appendSystemPrompt },
    improve: {
      prompt: flags.improve,
      systemPrompt: flags.improveSystemPrompt,
      appendSystemPrompt: flags.appendImproveSystemPrompt,
    },
    compare: {
      prompt: flags.compare,
      systemPrompt: flags.compareSystemPrompt,
      appendSystemPrompt: flags.appendCompareSystemPrompt,
    },
  };
}

function succeeded({ ending, winner, rounds }: Outcome): boolean {
  const challengers = rounds.slice(1).flatMap(({ candidates }) => candidates);
  const allFailed =
    challengers.length > 0 && challengers.every(({ result }) => result === 'failed');
  return winner?.failing?.length === 0 && ending.kind !== 'unavailable' && !allFailed;
}
