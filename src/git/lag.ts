import { setTimeout } from 'node:timers/promises';

const WAITS_MS = [250, 500, 1000, 2000, 4000, 8000];

/**
 * A new token or branch takes some seconds to reach all of GitHub's servers. This calls again, for
 * about a quarter of a minute, while the answer is one that they give meanwhile.
 */
export async function outlastLag<T>(
  call: () => Promise<T>,
  mayBeLag: (answer: T) => boolean,
  signal?: AbortSignal,
): Promise<T> {
  let answer = await call();
  for (const wait of WAITS_MS) {
    if (!mayBeLag(answer)) break;
    await setTimeout(wait, undefined, { signal });
    answer = await call();
  }
  return answer;
}
