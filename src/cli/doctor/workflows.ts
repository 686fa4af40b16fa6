import { branchName } from '../../github/branches.js';
import { isGuarded } from '../../github/environments.js';
import type { Repository, Self } from '../../github/repository.js';
import { readFolder } from '../../github/workflow-files.js';
import type { RepositorySettings } from '../../core/settings.js';
import { inertLine } from '../../text/inert.js';
import {
  actorOf,
  isWorkflow,
  WORKFLOW_FOLDER,
  type Change,
  type Doubt,
} from '../../workflows/change.js';
import { allowingLine, describeExposures, unallowedMeetings } from '../../workflows/exposures.js';
import { failed, some, warning, type Finding } from './finding.js';

export const CI_SECRETS = 'CI secrets';

const DOUBTS: Record<Doubt, { text: string; fix: string }> = {
  'default-permissions': {
    text: "has no `permissions:`, so Oompa's code gets the repository's default token, which may be able to write",
    fix: 'Add `permissions: { contents: read }`, or make the token read-only under Settings, Actions.',
  },
  'self-hosted': {
    text: "runs Oompa's code on what may be a self-hosted runner, with all that this machine holds and can reach",
    fix: "Use runners that are thrown away after each job, or keep the job from Oompa's branches.",
  },
  remote: {
    text: "calls a workflow that Oompa cannot read, whose environments' secrets it cannot know",
    fix: 'Check that the called workflow hands nothing to the code of a pull request.',
  },
  unreadable: {
    text: 'could not be parsed, so every secret and permission in its text is counted',
    fix: 'Correct its YAML.',
  },
  indirect: {
    text: "would run Oompa's code with secrets if its branch were deployed, or its pull request closed unmerged",
    fix: 'Give the job an `if` that excludes that, or an environment with reviewers.',
  },
};

/** What the worker would say of the next issue, and what the workflows do not show. */
export async function findingsOnWorkflows(
  repository: Repository,
  { ciSecrets: allowed, publish }: RepositorySettings,
  self: Self,
): Promise<Finding[]> {
  const { fullName, fork: isFork } = repository;
  const { defaultBranch, files } = await readFolder(repository, WORKFLOW_FOLDER);
  const trunk = Object.fromEntries(files.filter(([path]) => isWorkflow(path)));
  if (Object.keys(trunk).length === 0) return [];
  const change: Change = {
    repository: { fullName, isFork, defaultBranch },
    actor: actorOf(self),
    branch: branchName(1),
    isNewBranch: true,
    pull: publish === 'handoff' ? undefined : { base: defaultBranch, isOurs: true },
    paths: [],
    isFinished: false,
    workflows: { trunk, base: trunk, forked: trunk, head: trunk },
  };
  const meetings = await unallowedMeetings(change, {
    allowed,
    isGuarded: (name, ref) => isGuarded(repository, name, { ref, defaultBranch }),
  });

  const findings = Object.entries(DOUBTS).flatMap(([doubt, { text, fix }]) => {
    const doubted = meetings.filter(({ doubts }) => doubts.includes(doubt as Doubt));
    const names = [...new Set(doubted.map(({ workflow }) => inertLine(workflow)))];
    return names.length > 0 ? warning(CI_SECRETS, `${fullName}: ${some(names)} ${text}`, fix) : [];
  });
  const exposures = meetings.filter(({ grants }) => grants.length > 0);
  if (exposures.length === 0) return findings;
  const text = [
    `${fullName}: CI would hand these to unreviewed code, so no work will start.`,
    ...describeExposures(exposures, inertLine),
  ].join('\n');
  const fix = `Keep the job from Oompa's branches, or accept that with this line in .github/oompa.yml:\n${allowingLine(exposures, allowed)}`;
  return [failed(CI_SECRETS, text, fix), ...findings];
}
