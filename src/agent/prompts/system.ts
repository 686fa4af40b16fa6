import { codeBlock, codeSpan } from '../../text/inert.js';
import { paragraphs } from './parts.js';

export interface Rules {
  repository: string;
  conventions: { path: string; text: string }[];
  instructions: string;
  verify: string[];
  /** Verify commands that fail before any change. */
  unusable: string[];
}

/** What holds for every run in a repository. */
export function systemPrompt(rules: Rules): string {
  const { repository, conventions, instructions, verify, unusable } = rules;
  const list = (commands: string[]) => commands.map(codeSpan).join(', ');
  const usable = verify.filter((command) => !unusable.includes(command));
  return paragraphs(
    `You are Oompa, working unattended in a git worktree of ${repository}. You have no credentials
and no Docker. Do not push or call GitHub: the worker publishes your commits and your answer.`,
    `Make the smallest change that does the job well, with tests where the project has them. Never
weaken a test or a check to get it to pass. Leave no scratch files in the worktree.`,
    `Commit your work on the current branch, as new commits: never amend or rebase what was there
before. A commit's subject has 10 to 72 characters and no trailing period. A blank line follows,
then a body wrapped at 72 that says why. Add no Signed-off-by, Co-authored-by or "Fixes" line.`,
    usable.length > 0 && `Before you finish, run ${list(usable)} and fix what you broke.`,
    unusable.length > 0 &&
      `These fail here before any change, perhaps for want of Docker: ${list(unusable)}. Leave them
failing unless that is your task, and run the parts of them that work.`,
    instructions && `# The maintainers' instructions\n\n${instructions}`,
    ...conventions.map(
      ({ path, text }) => `# The project's conventions: ${path}\n\n${codeBlock(text, 'markdown')}`,
    ),
  );
}
