// What GitHub refuses of a push that the token may make, in GitHub's words.
import fs from 'node:fs';
import path from 'node:path';
import { may, type Caller } from './access.js';
import type { Repository } from './repository.js';
import type { World } from './world.js';

/** Of the form that push protection looks for, and nobody's. In halves, or it would stop this file. */
export const AWS_KEY = `AKIA${'EXAMPLE0'.repeat(2)}`;

// Only a hook can see pushed commits while they can still be turned away.
const hook = `#!/bin/sh
while read -r old new ref; do
  case $new in *[!0]*) ;; *) continue ;; esac
  if [ -n "$GUARD_WORKFLOWS" ]; then
    file=$(git log --format= --name-only --full-history -c "$new" --not --all -- .github/workflows | grep -m 1 .)
    if [ -n "$file" ]; then echo "<workflow>$file</workflow>"; exit 1; fi
  fi
  if [ -n "$GUARD_SECRETS" ]; then
    commit=$(git log --format=%H -G'AKIA[0-9A-Z]{16}' "$new" --not --all | tail -n 1)
    if [ -n "$commit" ]; then echo "<secret>$commit</secret>"; exit 1; fi
  fi
done
`;

export function installHook(world: World) {
  fs.writeFileSync(path.join(world.directory, 'pre-receive'), hook, { mode: 0o755 });
}

/** The options and the environment for `git receive-pack`. */
export function hookFor(repository: Repository, caller: Caller) {
  const trusted =
    caller.kind === 'person' ? caller.workflows : may(caller, repository, 'workflows:write');
  const env = {
    GUARD_WORKFLOWS: trusted ? '' : '1',
    GUARD_SECRETS: repository.pushProtection ? '1' : '',
  };
  const isNeeded = !trusted || repository.pushProtection;
  return { options: isNeeded ? ['-c', `core.hooksPath=${repository.world.directory}`] : [], env };
}

/** `reason` stands beside the ref, and `remote` is printed before it. */
export interface Rejection {
  reason: string;
  remote?: string;
}

export function rejectionByHook(
  output: string,
  caller: Caller,
  ref: string,
): Rejection | undefined {
  const [, rule, found] = /<(workflow|secret)>(.*)<\/\1>/.exec(output) ?? [];
  if (rule === 'secret') {
    return {
      reason: 'push declined due to repository rule violations',
      remote: `error: GH013: Repository rule violations found for ${ref}.

- GITHUB PUSH PROTECTION
    Resolve the following violations before pushing again

    - Push cannot contain secrets

      Amazon AWS Access Key ID
       locations:
         - commit: ${found}
`,
    };
  }
  if (!rule) return undefined;
  const [holder, lack] =
    caller.kind === 'person'
      ? ['Personal Access Token', '`workflow` scope']
      : ['GitHub App', '`workflows` permission'];
  return {
    reason: `refusing to allow a ${holder} to create or update workflow \`${found}\` without ${lack}`,
  };
}

export function rejectionByQueue(repository: Repository, refs: string[]): Rejection | undefined {
  const queued = repository.pulls.find(
    (pull) =>
      pull.inMergeQueue && pull.state === 'open' && refs.includes(`refs/heads/${pull.head}`),
  );
  return (
    queued && {
      reason: 'protected branch hook declined',
      remote: `error: GH006: Protected branch update failed for refs/heads/${queued.head}.

- A pull request for this branch has been added to a merge queue. Branches that
  are queued for merging cannot be updated. To modify this branch, dequeue the
  associated pull request.
`,
    }
  );
}
