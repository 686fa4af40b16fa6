import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import type { Git } from '../../git/git.js';
import type { Checkout } from './own-checkout.js';

const CLAUDE_STATE = z.object({ projects: z.record(z.string(), z.unknown()) });
const TRUSTED = z.object({ hasTrustDialogAccepted: z.literal(true) });
const SETTINGS = z.object({ permissions: z.object({ allow: z.array(z.string()) }) });

/**
 * What the project's `.claude/settings.json` allows, if the person has told Claude to trust this
 * clone. Claude would ignore it in a candidate's checkout, which is a folder that it has never seen.
 */
export async function trustedRules(
  git: Git,
  { top, gitFolder, head }: Checkout,
  env: Record<string, string>,
): Promise<string[]> {
  const clone = basename(gitFolder) === '.git' ? dirname(gitFolder) : top;
  try {
    const state = await readFile(join(env.CLAUDE_CONFIG_DIR ?? homedir(), '.claude.json'), 'utf8');
    TRUSTED.parse(CLAUDE_STATE.parse(JSON.parse(state)).projects[clone]);
    const settings = await git(['cat-file', 'blob', `${head}:.claude/settings.json`]);
    return SETTINGS.parse(JSON.parse(settings)).permissions.allow;
  } catch {
    // Whatever is missing or unreadable allows nothing.
    return [];
  }
}
