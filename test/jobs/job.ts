import { join } from 'node:path';
import type { Git } from '../../src/git/git.js';
import type { AgentJob } from '../../src/jobs/agent-job.js';
import { OOMPA } from '../git/repository.js';
import { memoryExecutor } from '../support/memory-executor.js';
import { tempDirectory } from '../support/temp.js';

/** A job at the first commit of a repository from `makeRepository`. */
export function jobIn(
  { git, path, base }: { git: Git; path: string; base: string },
  changes: Partial<AgentJob> = {},
): AgentJob {
  return {
    executor: memoryExecutor(tempDirectory()),
    repository: { id: 1, git, objects: join(path, '.git/objects') },
    commit: base,
    branch: 'work',
    refs: { 'refs/remotes/origin/main': base },
    author: OOMPA,
    setup: [],
    workspace: '1-1',
    onEvent: () => {},
    ...changes,
  };
}
