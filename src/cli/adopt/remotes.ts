import { GitError, type Git } from '../../git/git.js';
import { fetchRefs, linesOf, lookUp } from './clone.js';
import { NOTE_FILE, NOTES_PREFIX, parseNote } from '../../core/note.js';

export interface Remote {
  name: string;
  /** `owner/name` in lower case, where the address shows it. */
  fetches?: string;
  pushes?: string;
  pushUrl: string;
}

/** The project as a clone knows it, with its notes freshly fetched. */
export interface Project {
  git: Git;
  remote: Remote;
  /** The remotes that this person may push to, the likeliest first. */
  outlets: [Remote, ...Remote[]];
  /** Whether they named that remote themselves. */
  outletNamed: boolean;
  numbers: number[];
}

const NOTES = 'refs/oompa/notes/';
export const noteRef = (number: number) => `${NOTES}${number}`;

export async function readNoteAt(git: Git, revision: string, number: number) {
  return parseNote(await git(['cat-file', 'blob', `${revision}:${NOTE_FILE}`]), number);
}

/** The host is left out, since SSH aliases give one host many names. A local path has no answer. */
export function repositoryOf(url: string): string | undefined {
  const path = /^(?:(?!file:)[a-z+]+:\/\/[^/]+\/|[^/\\:]{2,}:(?!\/\/))(.*)$/i.exec(url)?.[1];
  const name = path?.replace(/(\.git)?\/*$/, '');
  return /(?:^|\/)([\w.-]+\/[\w.-]+)$/.exec(name ?? '')?.[1]?.toLowerCase();
}

export async function findProject(
  git: Git,
  named: { remote?: string; pushRemote?: string },
): Promise<Project> {
  const remotes = await readRemotes(git);
  const called = (name: string) => {
    const remote = remotes.find((each) => each.name === name);
    if (remote) return remote;
    const known = remotes.map((each) => each.name).join(', ');
    throw new Error(`This clone has no remote called ${name}. It has ${known}.`);
  };
  const outlet = named.pushRemote ? called(named.pushRemote) : undefined;
  const { remote, numbers } = named.remote
    ? await fetchNotes(git, called(named.remote))
    : await searchForNotes(git, remotes);
  const likeliest = outlet ?? (await likeliestOutlet(git, remotes, remote));
  const others = remotes.filter((each) => each !== likeliest);
  return { git, remote, numbers, outlets: [likeliest, ...others], outletNamed: !!outlet };
}

async function readRemotes(git: Git): Promise<[Remote, ...Remote[]]> {
  const rank = (name: string) => ['origin', 'upstream'].indexOf(name);
  const names = linesOf(await git(['remote'])).sort((one, other) => rank(other) - rank(one));
  const [first, ...rest] = await Promise.all(
    names.map(async (name) => {
      const url = await git(['remote', 'get-url', '--', name]);
      const pushUrl = await git(['remote', 'get-url', '--push', '--', name]);
      return { name, fetches: repositoryOf(url), pushes: repositoryOf(pushUrl), pushUrl };
    }),
  );
  if (!first) throw new Error('This clone has no remote. Add the project with `git remote add`.');
  return [first, ...rest];
}

async function fetchNotes(git: Git, remote: Remote) {
  await fetchRefs(git, remote.name, `+refs/heads/${NOTES_PREFIX}*:${NOTES}*`);
  const names = linesOf(await git(['for-each-ref', '--format=%(refname:lstrip=3)', NOTES]));
  const numbers = names.filter((name) => /^[1-9]\d{0,9}$/.test(name)).map(Number);
  return { remote, numbers: numbers.sort((one, other) => one - other) };
}

async function searchForNotes(git: Git, remotes: [Remote, ...Remote[]]) {
  let unreachable: Error | undefined;
  for (const remote of remotes) {
    const found = await fetchNotes(git, remote).catch((cause: unknown) => {
      if (!(cause instanceof GitError)) throw cause;
      const advice = `If ${remote.name} is not the project, name the project with --remote.`;
      unreachable ??= new Error(`Cannot fetch ${remote.name}: ${cause.stderr}${advice}`, { cause });
    });
    const [number] = found?.numbers ?? [];
    if (!found || !number) continue;

    // A fork may hold old copies of the notes, but a note says whose it is.
    const note = await readNoteAt(git, noteRef(number), number).catch(() => undefined);
    const home = note && repositoryOf(note.repositoryUrl);
    if (!home || !remote.fetches || remote.fetches === home) return found;
    const project = remotes.find(({ fetches }) => fetches === home);
    if (project) return fetchNotes(git, project);
    throw new Error(
      `The notes on ${remote.name} belong to ${home}, which is not a remote of this clone. ` +
        `Add it with \`git remote add upstream\`, or pass --remote ${remote.name} if it was renamed.`,
    );
  }
  if (unreachable) throw unreachable;
  return { remote: remotes[0], numbers: [] };
}

async function likeliestOutlet(git: Git, remotes: Remote[], project: Remote): Promise<Remote> {
  const [configured] = await lookUp(git, ['config', 'remote.pushDefault']);
  const forks = remotes.filter(
    ({ name, pushes }) => name !== 'upstream' && pushes && pushes !== project.fetches,
  );
  return (
    remotes.find(({ name }) => name === configured) ??
    forks.find(({ name }) => name === 'origin' || name === 'fork') ??
    (forks.length === 1 ? forks[0] : undefined) ??
    project
  );
}

/** Where a branch stands in the repository that a remote pushes to, if it can be seen there. */
export async function pushedTip(git: Git, { pushUrl }: Remote, branch: string) {
  const ref = `refs/heads/${branch}`;
  const listed = await lookUp(git, ['ls-remote', '--', pushUrl, ref]);
  return listed.map((line) => line.split('\t')).find(([, name]) => name === ref)?.[0];
}
