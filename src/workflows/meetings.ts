// This loads GitHub's parser, so only `exposures.ts` imports it, and only once it is needed.
import { LRUCache } from 'lru-cache';
import { withEdits, type Change, type Meeting, type WorkflowFiles } from './change.js';
import { eventsOf, workflowRun, type Event, type Started } from './events.js';
import { secretsInText } from './expressions.js';
import { meetingsIn, writesIn, type JobMeeting } from './jobs.js';
import { parseWorkflow, type Workflow } from './parse.js';

/** By text, since most commits have the same workflows. */
const parsed = new LRUCache<string, { workflow?: Workflow }>({
  maxSize: 2_000_000,
  sizeCalculation: (_, text) => text.length + 1,
  memoMethod: (text) => ({ workflow: parseWorkflow(text) }),
});

const read = (files: WorkflowFiles, path: string) =>
  Object.hasOwn(files, path) ? parsed.memo(files[path] ?? '').workflow : undefined;

/** Every job that may run a change's code once it is pushed, with what the job is given. */
export function meetingsOf(change: Change): Meeting[] {
  const { base, forked } = change.workflows;
  const commits = { ...change.workflows, merge: withEdits(change.workflows) };
  const meetings = new Map<string, Meeting>();
  const started: Started[] = [];

  function follow(event: Event, commit: keyof typeof commits) {
    const files = commits[commit];
    const isOurs = (path: string) =>
      (commit === 'head' || commit === 'merge') && files[path] !== forked[path];
    const run = {
      repository: change.repository.fullName,
      branch: change.branch,
      isOnOurCode: event.isOnOurCode,
      read: (path: string) => read(files, path),
      readReviewed: (path: string) =>
        read(isOurs(path) && files[path] !== base[path] ? forked : files, path),
    };
    for (const [path, text] of Object.entries(files)) {
      const workflow = read(files, path);
      const trigger = workflow?.on[event.name];
      const ways = trigger ? event.factsFor(trigger, text) : [];
      if (ways.length > 0 && !event.isIndirect) {
        started.push({
          name: typeof workflow?.name === 'string' ? workflow.name : path,
          event: event.name,
        });
      }
      const jobs = workflow
        ? ways.flatMap((facts) => meetingsIn(path, { ...run, facts }))
        : unreadable(path, text, event);
      for (const job of jobs) {
        if (event.isIndirect && job.grants.length === 0) continue;
        const meeting: Meeting = {
          ...job,
          ...(event.isIndirect && { grants: [], doubts: ['indirect'] }),
          ...{ startedBy: path, event: event.name, ref: event.ref },
          isBranchCopy:
            commit !== 'trunk' && [path, job.workflow].some((each) => files[each] !== base[each]),
        };
        meetings.set(JSON.stringify(meeting), meeting);
      }
    }
  }

  for (const event of eventsOf(change)) for (const commit of event.reads) follow(event, commit);
  follow(workflowRun(change, [...started]), 'trunk');
  return [...meetings.values()];
}

/** GitHub may well run what this parser cannot read, so all that the text names is counted. */
function unreadable(path: string, text: string, event: Event): JobMeeting[] {
  if (!new RegExp(`\\b${event.name}\\b`).test(text)) return [];
  const scopes = [...text.matchAll(/(?<![\w-])([\w-]{1,40})["']?: *["']?write\b(?!-)/g)];
  const writes = [
    ...writesIn(Object.fromEntries(scopes.map(([, scope = '']) => [scope, 'write']))),
    ...writesIn(text.includes('write-all') ? 'write-all' : undefined),
  ];
  const secrets = secretsInText(text).filter((name) => name !== 'GITHUB_TOKEN');
  return [{ workflow: path, job: '', grants: [...secrets, ...writes], doubts: ['unreadable'] }];
}
