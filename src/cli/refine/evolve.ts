import { randomBytes } from 'node:crypto';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { readCheckout } from './own-checkout.js';
import { gitIn } from '../../git/git.js';
import { authorEnv } from '../../git/mirror.js';
import type { Outcome } from '../../refine/outcome.js';
import { runTournament } from '../../refine/tournament.js';
import { unconfined } from '../../process/unconfined.js';
import type { EvolveFlags } from './flags.js';
import { atTerminal, ownEnvironment } from './terminal.js';

/** A git hook sets these, and they would aim every worktree's git at the person's checkout. */
const CHECKOUT_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE'];

const STAND_IN_IDENTITY = authorEnv({ name: 'Oompa', email: 'oompa@localhost' });

export async function evolve(command: Command): Promise<number> {
  const env = ownEnvironment();
  for (const name of CHECKOUT_VARIABLES) delete env[name];
  const checkout = await readCheckout(unconfined(env), process.cwd());
  const sandbox = unconfined(checkout.hasIdentity ? env : { ...env, ...STAND_IN_IDENTITY });

  return atTerminal(command, sandbox, async (task, workshop) => {
    const notice = (text: string) => workshop.onEvent({ type: 'notice', text });
    if (checkout.hasUncommitted) {
      notice('Candidates start from your last commit, without your uncommitted changes.');
    }
    if (!checkout.hasIdentity) {
      notice('Git has no user.name and user.email here, so the commits are made as Oompa.');
    }

    const folder = await realpath(await mkdtemp(join(tmpdir(), 'oompa-')));
    try {
      const outcome = await runTournament({
        ...workshop,
        ...rulesFrom(command.opts<EvolveFlags>()),
        repository: gitIn(sandbox, checkout.top),
        borrowed: true,
        folder,
        subfolder: checkout.subfolder,
        branchPrefix: `evolve-${randomBytes(3).toString('hex')}`,
        task,
        base: checkout.head,
      });
      return succeeded(outcome);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  });
}

function rulesFrom(flags: EvolveFlags) {
  return {
    setup: flags.setup ?? [],
    verify: flags.verify ?? [],
    rounds: flags.iterations,
    challengers: flags.challengers,
    patience: flags.patience,
    sleepMs: flags.sleep,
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
