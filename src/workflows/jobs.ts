// Follows one run of a workflow through its jobs, and into the workflows that they call.
import type { Doubt, Meeting } from './change.js';
import { checksOutOurCode, isLocal, namesHead, type Place } from './checkouts.js';
import { ALL_SECRETS, isPlainlyFalse, secretsIn, valueOf, type Facts } from './expressions.js';
import type { Job, Workflow } from './parse.js';

/** GitHub's own limit on the workflows that one may call, however they are nested. */
const MAX_CALLS = 50;
/** Code scanning needs it on every pull request, and it can only upload findings. */
const HARMLESS = 'security-events';

export interface Run extends Place {
  /** A workflow as this run has it, and as people have accepted it on the base branch. */
  read(path: string): Workflow | undefined;
  readReviewed(path: string): Workflow | undefined;
}

type Permissions = Job['permissions'];
export type JobMeeting = Pick<Meeting, 'workflow' | 'job' | 'environment' | 'grants' | 'doubts'>;

/** What a workflow gets from the job that calls it. */
interface Caller {
  permissions: Permissions;
  /** The repository's secrets that are behind one of the called workflow's names. */
  secretsBehind(name: string): string[];
  isEdited: boolean;
}

export function meetingsIn(path: string, run: Run): JobMeeting[] {
  let calls = 0;

  function visit(path: string, facts: Facts, caller: Caller): JobMeeting[] {
    const workflow = run.read(path);
    if (!workflow) return [];
    const reviewed = run.readReviewed(path);
    return runningJobs(workflow, facts).flatMap(([id, job]): JobMeeting[] => {
      const permissions = job.permissions ?? workflow.permissions ?? caller.permissions;
      // A job that the branch has written is unreviewed code itself, with or without a checkout.
      const isEdited = caller.isEdited || definitionOf(workflow, id) !== definitionOf(reviewed, id);
      const behind = (names: string[]) => names.flatMap((name) => caller.secretsBehind(name));
      const meeting = (secrets: string[], doubts: Doubt[], environment?: string): JobMeeting => {
        // Taking `permissions` away gives the job the repository's default, which may be to write.
        const wasLimited = reviewed?.jobs[id]?.permissions ?? reviewed?.permissions;
        const writes = writesIn(permissions ?? (wasLimited && { contents: 'write' }));
        const grants = [...secrets.filter((name) => name !== 'GITHUB_TOKEN'), ...writes];
        const unset: Doubt[] = permissions ? [] : ['default-permissions'];
        return { workflow: path, job: id, environment, grants, doubts: [...doubts, ...unset] };
      };

      if (!job.uses) {
        const env = [workflow.env, job.env];
        if (
          !isEdited &&
          !checksOutOurCode(job.steps, env, {
            ...run,
            facts: { ...facts, env: literalEnv(workflow, job) },
          })
        )
          return [];
        // The runner is sent each secret that the job names, even one for a step that is skipped.
        const names = secretsIn([workflow.env, job]);
        const environment = environmentOf(job, facts);
        // An environment's secrets reach a called workflow without being passed.
        const own = job.environment ? names.filter((name) => behind([name]).length === 0) : [];
        const doubts: Doubt[] = isSelfHosted(job, facts) ? ['self-hosted'] : [];
        return [meeting([...behind(names), ...own], doubts, environment)];
      }

      const called = isLocal(job.uses) && ++calls <= MAX_CALLS ? job.uses.slice(2) : '';
      const inputs = run.read(called)?.on.workflow_call;
      const passed = (name: string) => behind(secretsPassed(job, name));
      if (!inputs) {
        // What it does cannot be seen, so it is taken to check out whatever it can name.
        const mayRun = isEdited || run.isOnOurCode || namesHead(job.with);
        const unseen = meeting(passed(ALL_SECRETS), ['remote']);
        return [mayRun ? unseen : { ...unseen, grants: [], doubts: ['remote'] }];
      }
      const given = Object.entries(inputs.inputs ?? {}).map(([name, input]) => [
        name,
        valueOf(
          job.with?.[name] ?? input?.default ?? (input?.type === 'boolean' ? false : ''),
          facts,
        ),
      ]);
      const inside = visit(
        called,
        { ...facts, inputs: Object.fromEntries(given) as Facts },
        { permissions, secretsBehind: passed, isEdited },
      );
      // Inheriting always counts. Where the jobs name their secrets, it is enough to allow those.
      const namesNone = inside.every(({ grants }) => grants.every((each) => /: write/.test(each)));
      if (job.secrets !== 'inherit' || !namesNone) return inside;
      return inside.map((each) => ({ ...each, grants: [...passed(ALL_SECRETS), ...each.grants] }));
    });
  }

  const top = { permissions: undefined, secretsBehind: (name: string) => [name], isEdited: false };
  return visit(path, run.facts, top);
}

/** Without those that their `if` excludes, or that need such a job. */
function runningJobs({ jobs }: Workflow, facts: Facts): [string, Job][] {
  const skipped = new Set(Object.keys(jobs).filter((id) => isPlainlyFalse(jobs[id]?.if, facts)));
  // The loop also visits what is added to the set meanwhile.
  for (const gone of skipped) {
    for (const [id, { needs, if: condition }] of Object.entries(jobs)) {
      const runsAnyway = /(?:always|cancelled|failure|![\s(]*success)\s*\(/i.test(
        String(condition),
      );
      if (needs.includes(gone) && !runsAnyway) skipped.add(id);
    }
  }
  return Object.entries(jobs).filter(([id]) => !skipped.has(id));
}

/** The variables that are written out, unless a step may set them anew. */
function literalEnv(workflow: Workflow, job: Job): Facts {
  if (JSON.stringify(job.steps).includes('GITHUB_ENV')) return {};
  const entries = [workflow.env, job.env].flatMap((env) => Object.entries(Object(env) as object));
  const isSetByStep = (name: string) => job.steps.some(({ env }) => name in Object(env));
  return Object.fromEntries(
    entries.map(([name, value]) => [name, isSetByStep(name) ? undefined : valueOf(value, {})]),
  );
}

/** All that settles what a job does, and when. */
function definitionOf(workflow: Workflow | undefined, id: string): string {
  return JSON.stringify([{ ...workflow, name: null, jobs: null }, workflow?.jobs[id]]);
}

function secretsPassed({ secrets }: Job, name: string): string[] {
  if (secrets === 'inherit') return [name];
  const wanted = (key: string) => name === ALL_SECRETS || key.toUpperCase() === name;
  return Object.entries(secrets ?? {}).flatMap(([key, value]) =>
    wanted(key) ? secretsIn(value) : [],
  );
}

export function writesIn(permissions: Permissions): string[] {
  if (typeof permissions === 'string') {
    return permissions === 'read-all' ? [] : ['permissions: write-all'];
  }
  return Object.entries(permissions ?? {})
    .filter(([scope, level]) => /^write$/i.test(String(level)) && scope !== HARMLESS)
    .map(([scope]) => `${scope.replace(/[^\w-]/g, '')}: write`);
}

function environmentOf({ environment }: Job, facts: Facts): string | undefined {
  const name = valueOf((environment as { name?: unknown } | null)?.name ?? environment, facts);
  return name ? String(name) : undefined;
}

/** GitHub's own runners have labels such as `ubuntu-latest`. A matrix is searched for the word. */
function isSelfHosted({ 'runs-on': runsOn, strategy }: Job, facts: Facts): boolean {
  if (/self-hosted|"group"/.test(JSON.stringify([runsOn, strategy]))) return true;
  const labels = [runsOn].flat().map((label) => valueOf(label, facts));
  return labels.some((label) => label && !/^(?:ubuntu|windows|macos)-/i.test(String(label)));
}
