import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isAncestor } from '../../git/git.js';
import { shellQuote } from '../../process/run.js';
import { plainText } from '../../text/characters.js';
import { adoptedBranch, type Note } from '../../core/note.js';
import type { Plan } from './plan.js';
import { repositoryOf, type Project } from './remotes.js';

/** Servers commonly refuse an address of 8 KB, and signing in on the way makes it longer. */
const LONGEST_LINK = 6000;

/** What is left for the person to do. */
export interface Publishing {
  /** Missing when all is pushed. */
  push?: { command: string; replaces: boolean; remoteKnown: boolean };
  link?: string;
  /** Holds the pull request's body, when the link cannot. */
  bodyFile?: string;
}

export async function howToPublish(project: Project, plan: Plan, tip: string): Promise<Publishing> {
  return {
    push: tip === plan.published ? undefined : await pushFor(project, plan, tip),
    ...(plan.proposal && (await linkFor(project, plan, plan.proposal))),
  };
}

async function pushFor({ git }: Project, { note, published, outlet }: Plan, tip: string) {
  const branch = adoptedBranch(note.number);
  const target = note.pull?.branch ?? branch;
  const replaces = !!published && !(await isAncestor(git, published, tip));
  const words = [
    ...(replaces ? [`--force-with-lease=${target}:${published}`] : []),
    outlet?.name ?? 'FORK-URL',
    target === branch ? branch : `${branch}:refs/heads/${target}`,
  ].map((word) => (/^[\w./:=-]+$/.test(word) ? word : shellQuote(word)));
  return { command: `git push ${words.join(' ')}`, replaces, remoteKnown: !!outlet };
}

async function linkFor(
  { git, remote }: Project,
  { note, outlet }: Plan,
  { title, body }: { title: string; body: string },
) {
  const fork = outlet?.pushes !== remote.fetches && outlet?.pushes;
  const head = `${fork ? `${fork.split('/')[0]}:` : ''}${adoptedBranch(note.number)}`;
  const base = note.baseBranch.split('/').map(encodeURIComponent).join('/');
  const short = `${webAddress(note)}/compare/${base}...${head}?expand=1&title=${encoded(title)}`;
  const link = `${short}&body=${encoded(body)}`;
  if (link.length <= LONGEST_LINK) return { link };

  const name = `oompa/pull-request-${note.number}.md`;
  const bodyFile = await git(['rev-parse', '--path-format=absolute', '--git-path', name]);
  await mkdir(dirname(bodyFile), { recursive: true });
  await writeFile(bodyFile, `${plainText(body)}\n`);
  return { link: short, bodyFile };
}

export function webAddress({ repositoryUrl, number }: Note): string {
  if (/^https?:\/\/[\w.:/-]+$/.test(repositoryUrl) && repositoryOf(repositoryUrl)) {
    return repositoryUrl;
  }
  throw new Error(`The note for #${number} gives no web address of a repository.`);
}

/** Also encodes the marks at which a terminal would end a link. */
function encoded(text: string): string {
  const query = new URLSearchParams({ text }).toString();
  return query.slice('text='.length).replaceAll('*', '%2A').replace(/\.$/, '%2E');
}
