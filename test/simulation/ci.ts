import { CANCELLED, SUPERSEDED, TIMED_OUT } from '../support/github/checks.js';
import type { Pull } from '../support/github/index.js';
import type { Random } from '../support/random.js';
import type { Stage } from '../support/stage.js';
import type { People } from './people.js';

export const WORKFLOW = '.github/workflows/deploy.yml';
/** No history allows its secret, so no commit that has it may be pushed. */
export const LEAKY = `on: push
jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: make deploy KEY=\${{ secrets.DEPLOY_KEY }}
`;
/** In the log of a run that is no failure, so in no prompt. */
export const NO_FAILURE = 'NOTAFAILURE';

/** The repository's CI, its merge queue and its workflows, which change at random. */
export function castCi(
  { repo }: Stage,
  people: People,
  random: Random,
  tell: (event: string) => void,
) {
  const setWorkflow = (branch: string, text: string | null) =>
    repo.commit('maintainer', { branch, files: { [WORKFLOW]: text } });

  const onPull: Record<string, (pull: Pull) => unknown> = {
    failThenPass(pull) {
      pull.check({ name: 'flaky', conclusion: 'failure', log: NO_FAILURE });
      pull.check({ name: 'flaky', conclusion: 'success' });
    },
    cancel: (pull) => pull.check({ ...random.pick([CANCELLED, SUPERSEDED]), log: NO_FAILURE }),
    timeOut: (pull) => pull.check({ ...TIMED_OUT, log: 'still waiting' }),
    failWithLateLog: (pull) =>
      pull.check({
        conclusion: 'failure',
        log: 'Error: late',
        logDelayMs: random.pick([200_000, Infinity]),
      }),
    waitForApproval: (pull) =>
      pull.check({ name: 'gate', conclusion: 'failure', log: 'Error: not approved' }),
    enterOrLeaveQueue: (pull) => (pull.inMergeQueue = !pull.inMergeQueue),
    showStaleConflict: (pull) =>
      (pull.staleMergeable = pull.staleMergeable ? undefined : 'CONFLICTING'),
  };

  /** Whatever `act` pushes is a person's doing. */
  function asPerson(act: () => void) {
    const { refUpdates } = repo.world;
    const before = refUpdates.length;
    act();
    for (const update of refUpdates.slice(before)) people.facts.pushes.add(update);
  }

  return {
    act() {
      const pull = random.pick(people.open(repo.pulls));
      if (random.chance(repo.read(WORKFLOW) ? 0.6 : 0.08)) {
        tell('addOrMendWorkflow');
        asPerson(() => setWorkflow(repo.defaultBranch, repo.read(WORKFLOW) ? null : LEAKY));
      } else if (pull) {
        const chosen = random.pick(Object.keys(onPull));
        tell(`${chosen} #${pull.number}`);
        onPull[chosen](pull);
      }
    },

    /** These two matter most just before a push, which a choice at random would seldom hit. */
    duringRun() {
      const pull = random.pick(people.open(repo.pulls));
      if (!pull || !random.chance(0.3)) return;
      const chosen = random.pick(['enterOrLeaveQueue', 'showStaleConflict']);
      tell(`${chosen} #${pull.number}`);
      onPull[chosen](pull);
    },

    /** Ends each wait that is CI's doing, as a maintainer would. */
    mend() {
      for (const pull of repo.pulls)
        Object.assign(pull, { inMergeQueue: false, staleMergeable: undefined });
      const branches = [repo.defaultBranch, ...people.open(repo.pulls).map(({ head }) => head)];
      asPerson(() => {
        for (const branch of branches) if (repo.read(WORKFLOW, branch)) setWorkflow(branch, null);
      });
    },
  };
}
