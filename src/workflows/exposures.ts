import type { Change, Meeting } from './change.js';

export interface Policy {
  /** The repository's `ci-secrets`. */
  allowed: string[];
  /** Whether an environment's rules keep a run on this ref from starting unseen. */
  isGuarded(environment: string, ref: string): Promise<boolean>;
}

/** The jobs that would run a change's code. Their `grants` are only those that nobody has allowed. */
export async function unallowedMeetings(change: Change, policy: Policy): Promise<Meeting[]> {
  const { meetingsOf } = await import('./meetings.js');
  const guarded = new Map<string, boolean>();
  const meetings: Meeting[] = [];
  for (const meeting of meetingsOf(change)) {
    const { environment, ref } = meeting;
    const grants = meeting.grants.filter((grant) => !isAllowed(grant, policy.allowed));
    const key = `${ref} ${environment}`;
    if (environment && grants.length > 0 && !guarded.has(key)) {
      guarded.set(key, await policy.isGuarded(environment, ref));
    }
    if (!guarded.get(key)) meetings.push({ ...meeting, grants: [...new Set(grants)] });
  }
  return meetings;
}

/** The jobs that stop a change. The parser takes time and memory, so it loads only if any might. */
export async function exposuresOf(change: Change, policy: Policy): Promise<Meeting[]> {
  const { trunk, base, forked, head } = change.workflows;
  const texts = [trunk, base, head].flatMap((files) => Object.values(files));
  const isEdited = Object.entries(head).some(([path, text]) => text !== forked[path]);
  if (!isEdited && !texts.some((text) => /secrets|write/i.test(text))) return [];
  return (await unallowedMeetings(change, policy)).filter(({ grants }) => grants.length > 0);
}

/** `secrets.NPM_TOKEN` is `npm_token`, and `permissions: write-all` is `write-all`. */
const plain = (entry: string) =>
  entry
    .toLowerCase()
    .replace(/\s/g, '')
    .replace(/^(?:secrets[.:]|permissions:)/, '');

function isAllowed(grant: string, allowed: string[]): boolean {
  const everything = /: write/.test(grant) ? 'write-all' : 'inherit';
  return allowed.some((entry) => [plain(grant), everything].includes(plain(entry)));
}

/** The line for `.github/oompa.yml` that allows these too. */
export function allowingLine(exposures: Meeting[], allowed: string[]): string {
  const entries = new Set([...allowed, ...exposures.flatMap(({ grants }) => grants)]);
  // Unquoted, YAML would read some names as a map, a number or a boolean.
  const isBare = (entry: string) => /^(?!(?:true|false|null)$)[a-z_][\w.-]*$/i.test(entry);
  const spelled = [...entries].map((entry) => (isBare(entry) ? entry : JSON.stringify(entry)));
  return `ci-secrets: [${spelled.join(', ')}]`;
}

/** One sentence for each workflow. `name` marks up what comes from the files. */
export function describeExposures(exposures: Meeting[], name: (text: string) => string): string[] {
  return [...new Set(exposures.map(({ workflow }) => workflow))].map((workflow) => {
    const own = exposures.filter((each) => each.workflow === workflow);
    const all = (pick: (each: Meeting) => string | string[]) =>
      [...new Set(own.flatMap(pick))].map((text) => name(text)).join(', ');
    const callers = all(({ startedBy }) => (startedBy === workflow ? [] : startedBy));
    const copy = own.every(({ isBranchCopy }) => isBranchCopy) ? ', as it is on the branch,' : '';
    const jobs = all(({ job }) => job || []);
    const subject = `${name(workflow)}${callers && ` (called by ${callers})`}${copy}`;
    const grants = all(({ grants }) => grants);
    if (!jobs) return `${subject} could not be parsed, and names ${grants}`;
    return `${subject} gives ${grants} to the job ${jobs}, on ${all(({ event }) => event)}`;
  });
}
