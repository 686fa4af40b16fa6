import { runOnHost } from './host.js';

/**
 * Tests for `find`: the files that no tool opens for writing a second time. They are Go's unpacked
 * modules, and what Go, npm and pip file under a hash or a version. Indexes and locks are not.
 */
const WRITTEN_ONCE = `-type f -uid "$(id -u)" -perm -004 ! -perm /022 \\( ! -perm -200 \\
  -o -path './go-build/*-d' -o -path './go-mod/*.zip' -o -path './npm/*/content-v2/*' -o -path './pip/*.body' \\)`;

/** A hard link shares its owner with the original, so only the rest can be given to the job. */
const LINK_AND_COPY = `
  cd "$1"
  cp -al . "$2"
  find . -type f ! \\( ${WRITTEN_ONCE} \\) -exec cp -a --reflink=auto --remove-destination --parents -t "$2" {} +
  cd "$2"
  [ -z "$3" ] || find . \\( -type d -o -type f ! \\( ${WRITTEN_ONCE} \\) \\) -exec chown "$3:$3" {} +`;

/**
 * Copies a cache. Hard links save most of the time and room, but a write through one would change
 * the original. So they are for a job that is `trusted`, or that runs as another `owner`.
 */
export function copyCache(from: string, to: string, trusted: boolean, owner?: number) {
  if (process.platform !== 'linux') return runOnHost(['cp', '-a', from, to]);
  if (!trusted && owner === undefined) return runOnHost(['cp', '-a', '--reflink=auto', from, to]);
  return runOnHost(['sh', '-ec', LINK_AND_COPY, 'sh', from, to, String(owner ?? '')]);
}

/** Makes what a job has filled the worker's own, and readable whatever modes the job left. */
export async function takeOver(cache: string, owner?: number): Promise<void> {
  if (owner === undefined) await runOnHost(['chmod', '-R', 'u+rX', cache]);
  else await runOnHost(['chown', '-hR', '0:0', cache]);
}
