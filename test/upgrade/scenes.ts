/** Each way in which the released worker can leave issue #1 behind when it is stopped for an upgrade. */
import { done, failing, replying, type Play } from '../support/fake-agent.js';
import { COMMENT, OPEN_PULL, REPLY } from '../support/mishaps.js';
import type { Stage, StageOptions } from '../support/stage.js';
import { startRelease, type ReleasedWorker } from './released-worker.js';

export const CHECK = 'test ! -e bug';
export const WORKFLOW = '.github/workflows/ci.yml';

interface Scene {
  /** More lines for `.github/oompa.yml`. */
  yml?: string;
  /** What the agent does first. */
  play?: Play;
  leave(released: ReleasedWorker, stage: Stage): Promise<void>;
}

/** It commits nothing, so the work exists only in the work folder until it is collected. */
const implementing: Play = (run) => (run.write({ 'a.txt': 'two\n' }), done());
const drafting =
  (then: Play): Play =>
  (run) => (run.write({ 'draft.txt': 'half\n' }), then(run));
const revising: Play = (run) => (run.commit({ 'b.txt': 'renamed\n' }), replying(run));
const hanging: Play = (run) => run.hang();
const asking: Play = () => done({ outcome: 'question', message: 'Two or three?' });

const resting = (released: ReleasedWorker) => released.poll();
const atStage = (stage: string) => (released: ReleasedWorker) =>
  released.killWhen(({ change }) => change?.stage === stage);
const inRun = (released: ReleasedWorker) => released.killWhen(({ session }) => session);

/** Opens the pull request, and has it reviewed. The agent then does `play`. */
const reviewed =
  (play: Play, leave: Scene['leave']): Scene['leave'] =>
  async (released, stage) => {
    await released.poll();
    const comments = [{ path: 'a.txt', line: 1, body: 'Rename it.' }];
    stage.repo.pulls[0].review('maintainer', { comments });
    released.play = play;
    await leave(released, stage);
  };

export const SCENES = {
  queued: { leave: (released) => released.killWhen(({ phase }) => phase === 'queued') },
  starting: { leave: atStage('working') },
  'mid-run': { play: drafting(hanging), leave: inRun },
  outage: {
    play: drafting(() => ({ ending: { kind: 'unavailable', reason: 'Overloaded' } })),
    leave: (released) => released.killWhen(({ outages }) => outages > 0),
  },
  finished: { leave: atStage('finished') },
  collected: { leave: atStage('collected') },
  'mid-repair': {
    play: (run) =>
      run.number > 1 ? run.hang() : (run.commit({ 'a.txt': 'two\n', bug: 'a moth' }), done()),
    leave: (released) => released.killWhen(({ change }) => change?.repairs > 0),
  },
  verified: { leave: atStage('verified') },
  'push-unconfirmed': { leave: (released) => released.killAt('git push') },
  pushed: { leave: atStage('pushed') },
  'pull-unconfirmed': { leave: (released) => released.killAt(OPEN_PULL) },
  'pull-lost': { leave: (released) => released.killAt(OPEN_PULL, { afterEffect: false }) },
  open: { leave: resting },
  handoff: { yml: 'publish: handoff\n', leave: resting },
  'handoff-pushed': { yml: 'publish: handoff\n', leave: atStage('pushed') },

  question: { play: drafting(asking), leave: resting },
  'question-owed': {
    play: drafting(asking),
    leave: (released) => released.killWhen(({ outbox }) => outbox.length > 0),
  },
  'question-answered': {
    play: asking,
    async leave(released, { repo }) {
      await released.poll();
      repo.issues[0].comment('maintainer', 'Two.');
      released.play = implementing;
      await atStage('finished')(released);
    },
  },
  'run-cap': { play: drafting(() => ({ ending: { kind: 'over-budget' } })), leave: resting },
  failed: { play: drafting(() => failing()), leave: resting },
  failing: {
    play: drafting(() => failing()),
    leave: (released) => released.killWhen(({ change }) => change?.problem),
  },
  stopped: {
    leave: reviewed(revising, (released, { repo }) => {
      repo.pulls[0].comment('maintainer', '/oompa stop');
      return released.poll();
    }),
  },
  blocked: {
    leave: reviewed((run) => (run.commit({ [WORKFLOW]: 'on: push\n' }), replying(run)), resting),
  },

  'feedback-finished': { leave: reviewed(revising, atStage('finished')) },
  'feedback-push-unconfirmed': { leave: reviewed(revising, (it) => it.killAt('git push')) },
  'feedback-pushed': { leave: reviewed(revising, atStage('pushed')) },
  'feedback-rebased': {
    leave: reviewed(revising, (released, { repo }) => {
      released.play = (run) => {
        repo.pulls[0].push('maintainer', { files: { 'theirs.txt': 'mine\n' } });
        return revising(run);
      };
      return released.killWhen(({ change }) => change?.replayed);
    }),
  },
  'feedback-answered': { leave: reviewed((run) => replying(run, 'answered'), atStage('pushed')) },
  'reply-owed': { leave: reviewed(revising, (it) => it.killWhen(({ outbox }) => outbox.length)) },
  'reply-unconfirmed': { leave: reviewed(revising, (released) => released.killAt(REPLY)) },
  'status-unconfirmed': { play: hanging, leave: (released) => released.killAt(COMMENT) },

  merging: {
    play: (run) => (run.commit({ 'a.txt': 'ours\n', 'b.txt': 'ours\n' }), done()),
    async leave(released, { repo }) {
      await released.poll();
      const files = { 'a.txt': 'theirs\n', 'b.txt': 'theirs\n', 'c.txt': 'new\n' };
      repo.commit('maintainer', { files });
      repo.pulls[0].comment('maintainer', '/oompa update');
      released.play = (run) => (run.write({ 'a.txt': 'both\n' }), run.hang());
      await released.killInResumedRun();
    },
  },
  tournament: {
    yml: 'evolve: { rounds: 1 }\n',
    play(run) {
      if (run.task === 'implement') return implementing(run);
      run.write({ 'a.txt': 'two ★\n' });
      return { answer: { subject: 'Give the widget its star', body: 'It had none.' } };
    },
    leave: (released) =>
      released.killWhen(({ change }) => change?.tournament?.candidates[1]?.commit),
  },
} satisfies Record<string, Scene>;

export type SceneName = keyof typeof SCENES;

/** A stage on which the released worker has played a scene, and then died. */
export async function afterScene(name: SceneName, open: (options: StageOptions) => Promise<Stage>) {
  const { yml = '', play = implementing, leave }: Scene = SCENES[name];
  const stage = await open({ yml: `verify: ['${CHECK}']\n${yml}` });
  stage.labelledIssue();
  const released = await startRelease(stage, play);
  await leave(released, stage).finally(released.kill);
  return stage;
}
