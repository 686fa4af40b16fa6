export const WORKFLOW_FOLDER = '.github/workflows';

/** GitHub ignores the folders in there, and any other file. */
export const isWorkflow = (path: string) => /^\.github\/workflows\/[^/]+\.ya?ml$/.test(path);

/** The text of each workflow in a commit, by path. */
export type WorkflowFiles = Record<string, string>;

/** The workflows of a branch's merge with its base. A file that both have edited is the branch's. */
export function withEdits({
  base,
  forked,
  head,
}: Omit<Change['workflows'], 'trunk'>): WorkflowFiles {
  const edits = Object.entries(head).filter(([path, text]) => text !== forked[path]);
  return { ...base, ...Object.fromEntries(edits) };
}

/** A push that Oompa means to make, as far as it is known. */
export interface Change {
  repository: { fullName: string; isFork: boolean; defaultBranch: string };
  /** Who pushes, as Actions spells it: an App's login ends in `[bot]`. */
  actor: string;
  branch: string;
  isNewBranch: boolean;
  /** Unset in a handoff, where a person opens the pull request once they have read the change. */
  pull?: { base: string; isOurs: boolean };
  /** The files that have changed so far, and whether the agent may yet change others. */
  paths: string[];
  isFinished: boolean;
  /** On the default branch, on the base branch, where the branch left that, and in its head. */
  workflows: Record<'trunk' | 'base' | 'forked' | 'head', WorkflowFiles>;
}

/** One job that would run the change's code. */
export interface Meeting {
  /** The file that has the job, and the one that the event starts. They differ for a reusable one. */
  workflow: string;
  startedBy: string;
  job: string;
  event: string;
  /** The `GITHUB_REF` of the run, which is what an environment's branch rule goes by. */
  ref: string;
  environment?: string;
  /** Secrets and permissions, as `ci-secrets` spells them. */
  grants: string[];
  /** Whether the workflow is not as it is on the base branch. */
  isBranchCopy: boolean;
  /** What the files do not show. These stop nothing, and `doctor` warns of them. */
  doubts: Doubt[];
}

export type Doubt = 'default-permissions' | 'self-hosted' | 'unreadable' | 'remote' | 'indirect';

export const actorOf = ({ login, bot }: { login: string; bot: boolean }) =>
  bot ? `${login}[bot]` : login;
