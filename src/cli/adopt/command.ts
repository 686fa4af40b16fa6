import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { wantsColor } from '../display/color.js';
import { HandoffDisplay, type Entry } from './output.js';
import { adoptedMessage, carryOut, readAdopter } from './adopt.js';
import { openClone } from './clone.js';
import { needsConsent, planAdoption, type Plan } from './plan.js';
import { howToPublish } from './publishing.js';
import { findProject, type Project } from './remotes.js';
import { diffOf } from './replay.js';
import type { AdoptFlags } from './flags.js';

/** The person's surroundings. */
export interface Desk {
  cwd: string;
  env: Record<string, string>;
  display: HandoffDisplay;
  /** Missing when there is no terminal. */
  confirm?: (question: string) => Promise<boolean>;
}

export function adopt(command: Command): Promise<number> {
  const { stdin, stdout, env } = process;
  // A pager may be closed before the end.
  stdout.on('error', () => {});
  return adoptAt(command, {
    cwd: process.cwd(),
    env: env as Record<string, string>,
    display: new HandoffDisplay(stdout, wantsColor(stdout, env)),
    confirm: stdin.isTTY && stdout.isTTY ? confirm : undefined,
  });
}

export async function adoptAt(command: Command, desk: Desk): Promise<number> {
  const flags = command.opts<AdoptFlags>();
  const [number] = command.processedArgs as [number?];
  const project = await findProject(await openClone(desk.cwd, desk.env), flags);
  if (number === undefined) {
    desk.display.list(project.remote.name, await survey(project));
    return 0;
  }
  const plan = await planAdoption(project, number, flags);
  if (needsConsent(plan)) return takeOver(project, plan, flags, desk);

  desk.display.plan(plan, []);
  if (!plan.notice) desk.display.say('There is nothing new to adopt.');
  if (plan.start && plan.start === plan.local) {
    desk.display.publishing(await howToPublish(project, plan, plan.start));
  }
  return 0;
}

async function survey(project: Project): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const number of project.numbers) {
    try {
      entries.push({ number, plan: await planAdoption(project, number) });
    } catch (error) {
      entries.push({ number, problem: (error as Error).message });
    }
  }
  return entries;
}

async function takeOver(project: Project, plan: Plan, flags: AdoptFlags, desk: Desk) {
  const { git } = project;
  const { display } = desk;
  const adopter = await readAdopter(git);
  const commits = plan.steps.map(async (step) => ({
    message: adoptedMessage(step.commit, adopter),
    diff: await diffOf(git, step, plan.trunk),
  }));
  display.plan(plan, await Promise.all(commits));

  if (!flags.yes) {
    if (!desk.confirm) {
      throw new Error('There is no terminal to ask at. Read the above, then pass --yes.');
    }
    const onlyReplies = plan.steps.length === 0 && !plan.conflict && !plan.skipped;
    const question = onlyReplies
      ? 'Take these replies off the list?'
      : `Adopt this, and sign it off as ${adopter.identity}?`;
    if (!(await desk.confirm(question))) {
      display.say('Nothing was adopted.');
      return 1;
    }
  }

  const adopted = await carryOut(git, plan, adopter);
  display.adopted(plan, adopted);
  if (plan.conflict) {
    display.conflict(plan, adopted);
    return 1;
  }
  if (adopted.tip) display.publishing(await howToPublish(project, plan, adopted.tip));
  return 0;
}

/** Anything but a yes, Ctrl-C and Ctrl-D included, is a no. */
function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  return new Promise((resolve) => {
    terminal.once('close', () => resolve(false));
    terminal.question(`${question} [y/N] `, (answer) => {
      resolve(/^y(es)?$/i.test(answer.trim()));
      terminal.close();
    });
  });
}
