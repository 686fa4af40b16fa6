// The events that follow from a push, and what a workflow can know in each.
import { WORKFLOW_FOLDER, type Change } from './change.js';
import type { Facts } from './expressions.js';
import { passes } from './filters.js';
import type { Trigger } from './parse.js';

/** Stands for the id of the commit that is pushed, or of its merge with the base. */
export const OUR_COMMIT = 'our-commit';
/** Any number will do, since a condition can hardly name that of a pull request yet to be opened. */
const PULL_NUMBER = 999_999;

export interface Event {
  name: string;
  /** Which commit's workflows it starts. `merge` is the base with the branch's edits. */
  reads: ('trunk' | 'base' | 'merge' | 'head')[];
  /** Whether a plain checkout gets the change's code. Otherwise it gets a reviewed branch. */
  isOnOurCode: boolean;
  ref: string;
  /** Set if it takes someone else's decision to bring it about, such as to deploy the branch. */
  isIndirect?: boolean;
  /** The contexts, once for each way in which it starts a workflow that has this trigger. */
  factsFor(trigger: Trigger, workflowText: string): Facts[];
}

/** Stands for whoever labels, reviews or comments. */
const A_PERSON = 'a person';
const causedBy = (actor: string) => ({ actor, triggering_actor: actor });

const USUAL_TYPES = ['opened', 'synchronize', 'reopened'];
/** A workflow's name, and the event that starts it. */
export type Started = { name: string; event: string };

export function eventsOf(change: Change): Event[] {
  return [...branchEvents(change), ...(change.pull ? pullEvents(change, change.pull) : [])];
}

function branchEvents(change: Change): Event[] {
  const { branch, actor } = change;
  const ref = `refs/heads/${branch}`;
  const event = (
    name: string,
    payload: Facts,
    starts: (trigger: Trigger) => boolean = () => true,
  ): Event => ({
    ...{ name, ref, reads: ['head'], isOnOurCode: true },
    factsFor: (trigger) =>
      starts(trigger)
        ? [contexts(change, name, ref, { ...causedBy(actor), sha: OUR_COMMIT }, payload)]
        : [],
  });
  const isForTagsOnly = (trigger: Trigger) =>
    !!(trigger.tags ?? trigger['tags-ignore']) && !(trigger.branches ?? trigger['branches-ignore']);
  return [
    event(
      'push',
      { ref, action: null, after: OUR_COMMIT, deleted: false },
      (trigger) =>
        !isForTagsOnly(trigger) && takesBranch(trigger, branch) && takesPaths(trigger, change),
    ),
    event('create', { ref: branch, ref_type: 'branch' }, () => change.isNewBranch),
    // Other CI reports on the commit. These run as the default branch, and may check the commit out.
    ...['status', 'check_suite', 'check_run'].map((name): Event => {
      const trunk = `refs/heads/${change.repository.defaultBranch}`;
      const factsFor = () => [contexts(change, name, trunk, { sha: 'base-commit' }, {})];
      return { name, ref: trunk, reads: ['trunk'], isOnOurCode: false, factsFor };
    }),
    { ...event('deployment', {}), isIndirect: true },
    { ...event('deployment_status', {}), isIndirect: true },
  ];
}

function pullEvents(change: Change, { base, isOurs }: NonNullable<Change['pull']>): Event[] {
  const { branch, actor, repository } = change;
  const repo = repositoryFacts(change);
  const pull = {
    ...{ number: PULL_NUMBER, merged: false, merge_commit_sha: OUR_COMMIT },
    head: { ref: branch, sha: OUR_COMMIT, repo },
    base: { ref: base, sha: 'base-commit', repo },
    user: isOurs ? { login: actor, type: actor.endsWith('[bot]') ? 'Bot' : 'User' } : undefined,
  };
  // A person who types a workflow's command, applies its label or approves has decided that the code may run.
  const words = { comment: { body: '' }, review: { body: '', state: 'commented' } };
  const trunkRef = `refs/heads/${repository.defaultBranch}`;
  const mergeRef = `refs/pull/${PULL_NUMBER}/merge`;

  const event = (name: string, reads: Event['reads'], usual: string[], payload: Facts): Event => {
    const isOnOurCode = reads.includes('merge');
    const ref = isOnOurCode ? mergeRef : trunkRef;
    const refs: Facts = usual === USUAL_TYPES ? { head_ref: branch, base_ref: base } : {};
    const factsOf = (action: string) => {
      const github = { ...refs, ...causedBy(USUAL_TYPES.includes(action) ? actor : A_PERSON) };
      const sha = isOnOurCode ? OUR_COMMIT : 'base-commit';
      return contexts(change, name, ref, { ...github, sha }, { ...payload, action });
    };
    const factsFor = (trigger: Trigger) =>
      takesBranch(trigger, base) && takesPaths(trigger, change)
        ? (trigger.types ?? usual).filter((type) => type !== 'closed').map(factsOf)
        : [];
    return { name, reads, isOnOurCode, ref, factsFor };
  };
  // Our own reply starts with its marker, and may then hold any word that a workflow looks for.
  const withOwnComments = (eventWith: (payload: Facts) => Event): Event => ({
    ...eventWith({}),
    factsFor(trigger, text) {
      const isBot = actor.endsWith('[bot]');
      const user = { login: actor, type: isBot ? 'Bot' : 'User' };
      const comment = {
        body: `<!-- oompa -->\n${text}`,
        user,
        author_association: isBot ? 'NONE' : undefined,
      };
      return [{}, { comment, sender: user }].flatMap((payload) =>
        eventWith(payload).factsFor(trigger, text),
      );
    },
  });
  const about = { pull_request: pull, number: PULL_NUMBER, label: { name: '' } };
  const onPull = event('pull_request', ['base', 'merge'], USUAL_TYPES, about);
  const issue = { number: PULL_NUMBER, pull_request: {} };
  const closed = { ...about, action: 'closed' };
  return [
    onPull,
    // Enterprise Server may still read these from the base branch.
    event('pull_request_target', ['trunk', 'base'], USUAL_TYPES, about),
    event('pull_request_review', ['base', 'merge'], ['submitted'], { ...about, ...words }),
    withOwnComments((comment) =>
      event('pull_request_review_comment', ['base', 'merge'], ['created'], {
        ...about,
        ...words,
        ...comment,
      }),
    ),
    withOwnComments((comment) =>
      event('issue_comment', ['trunk'], ['created'], { issue, ...words, ...comment }),
    ),
    {
      ...onPull,
      isIndirect: true,
      factsFor: ({ types }) =>
        types?.includes('closed') ? [contexts(change, onPull.name, mergeRef, {}, closed)] : [],
    },
  ];
}

/** The event that follows other workflows' runs on the branch. It has the default branch's rights. */
export function workflowRun(change: Change, started: Started[]): Event {
  const { branch, repository } = change;
  const [name, ref] = ['workflow_run', `refs/heads/${repository.defaultBranch}`];
  const head = {
    head_branch: branch,
    head_sha: OUR_COMMIT,
    head_repository: repositoryFacts(change),
  };
  const factsFor = (trigger: Trigger) =>
    started
      .filter(
        (run) => takesBranch(trigger, branch) && passes(trigger.workflows ?? ['**'], run.name),
      )
      .map((run) =>
        contexts(
          change,
          name,
          ref,
          { ...causedBy(change.actor), sha: 'base-commit' },
          { workflow_run: { ...run, ...head } },
        ),
      );
  return { name, ref, reads: ['trunk'], isOnOurCode: false, factsFor };
}

function contexts(change: Change, name: string, ref: string, own: Facts, payload: Facts): Facts {
  const repository = repositoryFacts(change);
  const absent = { pull_request: null, issue: null, comment: null, review: null, inputs: null };
  return {
    inputs: null,
    github: {
      ...{ event_name: name, ref, ref_name: ref.replace(/^refs\/\w+\//, ''), ref_type: 'branch' },
      ...{ repository: repository.full_name, repository_owner: repository.owner.login },
      ...{ head_ref: '', base_ref: '', ...own },
      event: {
        ...absent,
        ref: null,
        schedule: null,
        workflow_run: null,
        release: null,
        repository,
        ...payload,
      },
    },
  };
}

function repositoryFacts({ repository: { fullName, isFork, defaultBranch } }: Change) {
  const [login, name] = fullName.split('/');
  return {
    full_name: fullName,
    name,
    owner: { login },
    fork: isFork,
    default_branch: defaultBranch,
  };
}

function takesBranch(trigger: Trigger, branch: string): boolean {
  return (
    passes(trigger.branches ?? ['**'], branch) && !passes(trigger['branches-ignore'] ?? [], branch)
  );
}

function takesPaths({ paths: wanted, 'paths-ignore': ignored = [] }: Trigger, change: Change) {
  const { paths, isFinished } = change;
  if (paths.some((path) => (!wanted || passes(wanted, path)) && !passes(ignored, path)))
    return true;
  if (isFinished) return paths.length === 0;
  // The agent may change any file. It seldom changes a workflow, and that is seen before the push.
  return !wanted?.every((pattern) => pattern.startsWith(`${WORKFLOW_FOLDER}/`));
}
