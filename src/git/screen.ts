import type { Secrets } from '../text/redact.js';
import type { Git } from './git.js';
import { inLfs } from './lfs.js';

const MAX_FILE_MB = 10;
const MAX_TOTAL_MB = 100;
/** More than the longest secret, so that one which spans two reads is still found. */
const OVERLAP_BYTES = 8192;

export const HOLDS_A_SECRET = "The commits contain one of the worker's own secrets.";

/** Says why the commits up to `head` must not be pushed, if there is a reason. */
export async function screenCommits(
  git: Git,
  secrets: Secrets,
  head: string,
  published: string[],
): Promise<string | undefined> {
  const listed = await git(['rev-list', '--objects', head, '--not', ...published]);
  if (!listed) return undefined;
  const sized = await git(
    ['cat-file', '--batch-check=%(objectname) %(objecttype) %(objectsize) %(rest)'],
    {
      input: `${listed}\n`,
    },
  );
  const objects = sized.split('\n').map((line) => {
    const [id = '', type, bytes, ...path] = line.split(' ');
    return { id, type, megabytes: Number(bytes) / 1e6, path: path.join(' ') };
  });
  const large = objects.find(({ megabytes }) => megabytes > MAX_FILE_MB);
  if (large) {
    return `${large.path} is ${large.megabytes.toFixed(1)} MB, over the limit of ${MAX_FILE_MB} MB for a file.`;
  }
  if (objects.reduce((sum, { megabytes }) => sum + megabytes, 0) > MAX_TOTAL_MB) {
    return `The new files are over the limit of ${MAX_TOTAL_MB} MB for one push.`;
  }
  const files = objects.flatMap(({ type, path }) => (type === 'blob' && path) || []);
  const [stored] = await inLfs(git, head, files);
  if (stored) return `${stored} belongs in Git LFS, and Oompa cannot add or change such a file.`;

  // Messages and file names are in these objects too.
  let found = false;
  let tail = Buffer.alloc(0);
  await git(['cat-file', '--batch'], {
    input: objects.map(({ id }) => `${id}\n`).join(''),
    onStdout(chunk) {
      const window = Buffer.concat([tail, chunk]);
      found ||= secrets.foundIn(window);
      tail = window.subarray(-OVERLAP_BYTES);
    },
  });
  return found ? HOLDS_A_SECRET : undefined;
}
