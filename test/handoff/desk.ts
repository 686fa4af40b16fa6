import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { adoptCommand } from '../../src/cli/adopt/flags.js';
import { adoptAt } from '../../src/cli/adopt/command.js';
import { HandoffDisplay } from '../../src/cli/adopt/output.js';
import { tempDirectory } from '../support/temp.js';
import { useStage } from '../support/use-stage.js';

export const BRANCH = 'oompa/issue-1';
export const ME = 'maintainer <maintainer@example.com>';

/** A maintainer's real clone. With a `fork`, that is `origin` and the project is `upstream`. */
export async function cloneOf(stage, fork?) {
  const home = tempDirectory();
  const cwd = join(home, 'widgets');
  mkdirSync(cwd);
  const token = stage.github.personalToken('maintainer');
  const server = stage.github.url.replace('//', `//maintainer:${token}@`);
  writeFileSync(
    join(home, '.gitconfig'),
    `[user]\nname = maintainer\nemail = maintainer@example.com\n[url "${server}/"]\ninsteadOf = hub:\n`,
  );
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1', GIT_EDITOR: 'true' };
  const sh = async (script: string) =>
    (await promisify(execFile)('sh', ['-ec', script], { cwd, env })).stdout.trim();
  await sh(`git clone -q hub:${(fork ?? stage.repo).fullName}.git .`);
  if (fork) await sh(`git remote add upstream hub:${stage.repo.fullName}`);

  async function adopt(line = '', confirm?) {
    let said = '';
    const display = new HandoffDisplay({ write: (text) => (said += text) }, false);
    const command = adoptCommand().parse(line.split(' ').filter(Boolean), { from: 'user' });
    const code = await adoptAt(command, { cwd, env, display, confirm });
    const [push] = /^git push .*/m.exec(said) ?? [];
    const [link] = /^http.*\/compare\/.*/m.exec(said) ?? [];
    return { code, said, push, link: link && new URL(link) };
  }
  return {
    ...{ home, cwd, env, sh, adopt },
    /** Adopts, and runs the push command that it is given. */
    async adoptAndPush(number = 1) {
      const result = await adopt(`${number} --yes`);
      await sh(result.push);
      return result;
    },
  };
}

/** An issue whose work has been handed off, and a maintainer who works from a fork. */
export async function handedOff({ play = undefined, yml = '', files = {} } = {}) {
  const stage = await useStage({ yml: `publish: handoff\n${yml}`, files });
  const usual = stage.play;
  const fork = stage.repo.fork('maintainer');
  const issue = stage.labelledIssue({ title: 'The widget is wrong' });
  stage.play = play ?? usual;
  await stage.poll();
  stage.play = usual;
  return { stage, fork, issue, clone: await cloneOf(stage, fork) };
}

/** The same, once the maintainer has opened the pull request and the worker follows it. */
export async function adoptedPull(options = {}) {
  const scene = await handedOff(options);
  const { stage, fork, clone } = scene;
  const { link } = await clone.adoptAndPush();
  const { title, body } = Object.fromEntries(link.searchParams);
  const pull = stage.repo.openPull({ by: 'maintainer', from: fork, head: BRANCH, title, body });
  await stage.poll();
  const feedback = async (text = 'Please change it.') => {
    const comment = pull.comment('maintainer', text);
    await stage.poll();
    return comment;
  };
  return { ...scene, pull, feedback };
}
