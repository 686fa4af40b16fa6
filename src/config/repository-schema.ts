import { z } from 'zod';
import type { TaskNames } from '../core/settings.js';
import { parseDollars } from './dollars.js';

const MOST_ROUNDS = 10;
const MOST_CHALLENGERS = 8;

const command = z
  .string('must be a command. Put it in quotes if it has ": " or is a word like true')
  .trim()
  .min(1, 'must not be empty')
  .refine(
    (text) => !/^(none|no|off|skip|nothing|disabled?|n\/a|null|nil|-)$/i.test(text),
    'must be a command. To run none, write []',
  );

const commands = z.preprocess(
  (value) => (typeof value === 'string' ? [value] : value),
  z.array(command, 'must be a list of commands').max(50, 'must have at most 50 commands'),
);

/** People write one name, a list, or several on one line with commas between them. */
const names = (example: string) =>
  z.preprocess(
    (value) => (typeof value === 'string' ? value.split(',') : value),
    z
      .array(
        z.preprocess(
          asOneName,
          z.string(`must be a name, such as ${example}`).trim().min(1, 'must not be empty'),
        ),
        'must be a list',
      )
      .max(200, 'must have at most 200 items'),
  );

/** YAML reads `- contents: write` as a map. */
function asOneName(value: unknown): unknown {
  const [pair, ...more] = typeof value === 'object' && value ? Object.entries(value) : [];
  return typeof pair?.[1] === 'string' && more.length === 0 ? pair.join(': ') : value;
}

const yesOrNo = z.preprocess(
  (value) => (typeof value === 'string' ? (z.stringbool().safeParse(value).data ?? value) : value),
  z.boolean('must be true or false'),
);

const dollars = z.preprocess((value) => {
  try {
    return typeof value === 'string' ? parseDollars(value) : value;
  } catch {
    return value;
  }
}, z.number('must be an amount of US dollars, such as 5 or 2.50').positive('must be more than 0'));

function between(least: number, most: number) {
  const error = `must be a whole number from ${least} to ${most}`;
  return z.preprocess(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.int(error).min(least, error).max(most, error),
  );
}

export const EVOLVE = z.strictObject(
  {
    rounds: between(0, MOST_ROUNDS)
      .optional()
      .describe('Rounds of the tournament. 0, the default, holds none'),
    challengers: between(1, MOST_CHALLENGERS)
      .optional()
      .describe('Challengers in each round. The default is 1'),
  },
  'must have `rounds` or `challengers` under it',
);

/** The keys that are no task's. None has a default here, so that two files can be merged. */
const OWN_KEYS = z
  .strictObject(
    {
      _extends: z
        .string('must be .github')
        .regex(/^\.github$/, "must be .github: only the owner's .github repository can be extended")
        .describe("Merge this file over the one in the owner's .github repository"),
      instructions: z
        .string('must be text. For several lines, write `instructions: |` and indent them')
        .describe('Added to every prompt'),
      setup: commands.describe('Commands to run in a new worktree'),
      verify: commands.describe(
        'Commands that the worker runs before it publishes. If unset, make lint and make test, where the Makefile has them',
      ),
      evolve: EVOLVE.describe('A tournament between solutions, held before the pull request opens'),
      publish: z
        .preprocess(
          (value) => (typeof value === 'string' ? value.toLowerCase() : value),
          z.enum(['pull-request', 'handoff'], 'must be pull-request or handoff'),
        )
        .describe(
          "handoff pushes a branch and posts nothing. A host's handoff cannot be undone here",
        ),
      'sign-off': yesOrNo.describe("Add the App's own Signed-off-by to its commits"),
      'ci-secrets': names('CODECOV_TOKEN').describe(
        "Secrets and permissions that CI may hand to Oompa's unreviewed code, such as CODECOV_TOKEN or contents: write",
      ),
      network: names('registry.example.com').describe(
        "More hosts that a private repository's jobs may reach. * is any public one",
      ),
      bots: names('ci-robot').describe(
        'Ordinary accounts to treat as bots. Their labels start nothing either',
      ),
      'issue-budget': dollars.describe(
        "The most that one attempt at an issue may cost, in US dollars. It can only lower the host's",
      ),
    },
    'must be a list of `key: value` lines',
  )
  .partial();

export type RepositoryFile = z.output<typeof OWN_KEYS> & Record<string, unknown>;
export type RepositorySchema = ReturnType<typeof repositoryFile>;

/** Every key of `.github/oompa.yml`. Each task with a setting adds its switch. */
export function repositoryFile(tasks: readonly TaskNames[]) {
  const switches = tasks.flatMap(({ setting }) =>
    setting ? [[setting.key, yesOrNo.describe(setting.description).optional()] as const] : [],
  );
  const title = 'Oompa repository settings (.github/oompa.yml)';
  return OWN_KEYS.extend(Object.fromEntries(switches) as Record<never, never>).meta({ title });
}
