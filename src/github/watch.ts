import { routeOf, type Repository } from './repository.js';

export interface Recent {
  number: number;
  /** Changes when the item does. */
  version: string;
  /** In lower case. */
  labels: string[];
  /** Who opened it, if it is a pull request. */
  pullAuthor?: string;
}

export const RECENT_COUNT = 15;

/** The items that changed last. The URL never varies, so GitHub's answer is mostly a free 304. */
export async function readRecent(repository: Repository): Promise<Recent[]> {
  const { data } = await repository.connection.read(({ rest }) =>
    rest.issues.listForRepo({
      ...routeOf(repository),
      state: 'all',
      sort: 'updated',
      direction: 'desc',
      per_page: RECENT_COUNT,
    }),
  );
  return data.map((item) => {
    const labels = item.labels.map((label) =>
      (typeof label === 'string' ? label : (label.name ?? '')).toLowerCase(),
    );
    return {
      number: item.number,
      // Two changes can share a second.
      version: [item.updated_at, item.state, item.comments, labels].join(),
      labels,
      pullAuthor: item.pull_request && item.user?.login,
    };
  });
}
