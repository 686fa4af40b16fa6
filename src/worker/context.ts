import type { Logger } from 'pino';
import type { Event } from '../core/events.js';
import { keyOf, type Item } from '../core/record.js';
import { reduce } from '../core/reduce.js';
import type { View } from '../core/view.js';
import type { Repository } from '../github/repository.js';
import type { PublishContext } from '../publish/publisher.js';
import { refsOf, Remote } from '../publish/remote.js';
import type { Services } from './services.js';

/** What an action is performed with. It never changes the record: it tells what has happened. */
export interface Context extends PublishContext {
  services: Services;
  signal: AbortSignal;
  log: Logger;
  /** Like `emit`, for an event that the next save can take along. */
  emitUnsaved: (event: Event) => void;
}

/** Puts an event through `reduce`, in memory. An item that has been forgotten hears no more. */
export function apply({ store, now }: Services, key: string, event: Event): void {
  const before = store.state.items[key];
  if (!before) return;
  const item = reduce(before, event);
  store.setItem(key, item);
  if (item.phase !== before.phase && (item.phase === 'done' || item.phase === 'failed')) {
    store.state.usedAttempts[item.attempt.id] = now();
  }
}

export function contextFor(
  services: Services,
  repository: Repository,
  { item, snapshot, readAt }: View,
  own: { signal: AbortSignal; log: Logger; onEvent: (event: Event) => void },
): Context {
  const { github, store, mirrors, secrets, settings, now } = services;
  const key = keyOf(item);
  const address = { url: repository.cloneUrl, token: () => github.gitToken(repository) };
  const emitUnsaved = (event: Event) => {
    apply(services, key, event);
    own.onEvent(event);
  };
  return {
    ...{ services, github, repository, snapshot, readAt, now, emitUnsaved },
    get item() {
      return store.state.items[key] ?? item;
    },
    signal: own.signal,
    log: own.log,
    pollMs: settings.pollIntervalMs,
    redact: (text) => secrets.redact(text),
    remote: async () => new Remote(await mirrors.open(repository.id), address, snapshot),
    emit: (event) => (emitUnsaved(event), store.save()),
  };
}

/** Deletes an item's worktree and sessions. */
export async function removeWorktree(services: Services, item: Item): Promise<void> {
  await services.executor.discard(keyOf(item));
  apply(services, keyOf(item), { type: 'workspace-removed' });
}

/** The same, and lets go of its unpublished work. */
export async function removeWorkspace(services: Services, item: Item): Promise<void> {
  const { mirrors } = services;
  const { id } = item.repository;
  await removeWorktree(services, item);
  apply(services, keyOf(item), { type: 'work-discarded' });
  if (mirrors.exists(id)) await (await mirrors.open(id)).deleteRefs(refsOf(item.number));
}
