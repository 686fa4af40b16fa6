import { LRUCache } from 'lru-cache';
import type { TaskNames } from '../core/settings.js';
import { Discovery, type DiscoveryOptions } from './discovery.js';
import { ItemReader } from './item-reader.js';
import { readJobLog } from './job-log.js';
import { issuesWithPulls, poll, type PollQuestion } from './poll.js';
import type { ItemQuestion } from './read-item.js';
import type { Repository } from './repository.js';
import {
  SettingsFiles,
  type ReadSettings,
  type SettingsNode,
  type SettingsReading,
} from './settings-files.js';
import { checkTrustedNames } from './trusted-names.js';
import { readRecent } from './watch.js';
import {
  acknowledge,
  addLabel,
  comment,
  editComment,
  openPull,
  removeLabel,
  reply,
} from './writes.js';

export interface GitHubOptions extends DiscoveryOptions {
  label: string;
  trust: string[];
  tasks: readonly TaskNames[];
  readSettings: ReadSettings;
}

/** All that the worker asks of GitHub. */
export type GitHub = ReturnType<typeof connectGitHub>;

export function connectGitHub(options: GitHubOptions) {
  const discovery = new Discovery(options);
  const parsed = new LRUCache<string, SettingsReading>({
    max: 200,
    memoMethod: (files) => options.readSettings(JSON.parse(files) as Parameters<ReadSettings>[0]),
  });
  const readSettings: ReadSettings = (files) => parsed.memo(JSON.stringify(files));
  const settingsFiles = new SettingsFiles(readSettings, options);
  const items = new ItemReader({ ...options, settingsFiles });

  return {
    self: () => discovery.self(),
    serve: () => discovery.serve(),
    pauses: () => discovery.pauses(),
    checkTrust: async () =>
      options.trust.length > 0
        ? checkTrustedNames(await discovery.anyConnection(), options.trust)
        : [],
    readSettings: (repository: Repository, node: SettingsNode) =>
      settingsFiles.read(repository, node),
    readRecent,
    readJobLog,
    /** The repositories must be of one installation. */
    poll: async (repositories: Repository[], known: Pick<PollQuestion, 'tracked' | 'mayPost'>) =>
      repositories[0]
        ? poll(repositories[0].connection, repositories, {
            label: options.label,
            settingsFiles,
            ...known,
          })
        : [],
    issuesWithPulls: async (repository: Repository) =>
      issuesWithPulls(repository, await discovery.self()),
    readItem: async (
      repository: Repository,
      number: number,
      known?: ItemQuestion['known'],
      mayPost = false,
    ) => items.read({ repository, number, known, mayPost, self: await discovery.self() }),
    mayRead: (repository: Repository, number: number) => items.mayRead(repository, number),
    gitToken: (repository: Repository) => repository.connection.gitToken(repository.id),
    comment,
    editComment,
    reply,
    openPull,
    addLabel,
    removeLabel,
    acknowledge,
  };
}
