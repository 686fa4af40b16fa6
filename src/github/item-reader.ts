import { LRUCache } from 'lru-cache';
import { itemKey } from '../core/record.js';
import { STOP, type RepositorySettings, type TaskNames } from '../core/settings.js';
import type { Reading, Snapshot } from '../core/snapshot.js';
import { Texts } from '../text/texts.js';
import { Allowance } from './allowance.js';
import { publishedAt, type CommentNode } from './comments.js';
import { Listener } from './listener.js';
import { charactersIn, LongLists, type ListMemory } from './long-lists.js';
import { readItem, type ItemQuestion } from './read-item.js';
import type { Repository, Self } from './repository.js';
import type { SettingsFiles } from './settings-files.js';
import { isBot, Trust, type Actor } from './trust.js';

/** Old entries are read again after this long, for what no count shows, such as an edit. */
const REMEMBERED_MS = 6 * 3_600_000;
const REMEMBERED_CHARACTERS = 64_000_000;

/** One for each of the three commits that are compared. */
const POINTS_FOR_ANNOTATIONS = 3;

/** Never a reason to trust someone, but a reason to ask about them whatever it costs. */
const INSIDERS = ['OWNER', 'MEMBER', 'COLLABORATOR'];

interface Options {
  label: string;
  trust: string[];
  tasks: readonly TaskNames[];
  settingsFiles: SettingsFiles;
  now: () => number;
}

type Question = Pick<ItemQuestion, 'repository' | 'number' | 'known' | 'mayPost'> & { self: Self };

/** Reads items, and remembers enough of each that the next read costs only what is new. */
export class ItemReader {
  private readonly trust: Trust;
  private texts?: Texts;
  private readonly allowances = new LRUCache<string, Allowance>({ max: 5000 });
  private readonly memories = new LRUCache<string, { since: number; lists: ListMemory }>({
    maxSize: REMEMBERED_CHARACTERS,
    sizeCalculation: ({ lists }) => charactersIn(lists) + 1,
  });

  constructor(private readonly options: Options) {
    this.trust = new Trust(options.trust, options.now);
  }

  /** False while an item that strangers keep changing must wait for its next read. */
  mayRead(repository: Repository, number: number): boolean {
    return this.allowances.get(itemKey(repository.id, number))?.mayRead ?? true;
  }

  async read(question: Question): Promise<Reading> {
    const { repository, number, self } = question;
    const { tasks, settingsFiles, label, now } = this.options;
    const key = itemKey(repository.id, number);
    const allowance = this.allowances.get(key) ?? new Allowance(now);
    this.allowances.set(key, allowance);
    const old = this.memories.get(key);
    const isCurrent = old && now() - old.since < REMEMBERED_MS;
    const memory = isCurrent ? old : { since: now(), lists: new Map() as ListMemory };
    const lists = new LongLists(repository.connection, memory.lists, allowance, now());

    const texts = (this.texts ??= new Texts({
      commands: [STOP, ...tasks.flatMap(({ command }) => command ?? [])],
      self: self.bot ? self.login : undefined,
    }));
    let someoneUnknown = false;
    const listenerFor = ({ bots }: RepositorySettings) => {
      const strangers = new Set<string | undefined>();
      const trusts = async (actor: Actor, post?: CommentNode) => {
        let isSettled = true;
        const mayAsk = (kind: 'first' | 'again') => {
          isSettled = allowance.takeLookup(kind);
          someoneUnknown ||= !isSettled && kind === 'first';
          return isSettled;
        };
        const isRationed = post && !INSIDERS.includes(post.authorAssociation);
        const rationing = isRationed ? { writtenAt: publishedAt(post), mayAsk } : undefined;
        const allowed = await this.trust.allows(repository, actor, { bots, rationing });
        if (isSettled && !allowed) strangers.add(nameOf(actor));
        return allowed;
      };
      const isDistrusted = (actor: Actor) => strangers.has(nameOf(actor));
      return new Listener({ self, tasks, texts, bots, trusts, isDistrusted });
    };

    const parts = { label: label.toLowerCase(), settingsFiles, listenerFor, lists, now: now() };
    const reading = await readItem({ ...question, ...parts }).finally(() => {
      // The size is worked out only when a new value is set.
      this.memories.set(key, memory.lists.size > 0 ? { ...memory } : undefined);
    });
    if (reading.kind !== 'found') {
      // Whatever has changed, nothing has come of it.
      allowance.noteRead({ points: 1, fingerprint: `${now()}`, news: reading.kind });
      return reading;
    }
    const { snapshot } = reading;
    const { pull, fingerprint } = snapshot;
    const annotated = pull?.checks?.some(({ state }) => state !== 'passed' && state !== 'pending');
    const forChecks = Number(!!pull?.checks) + (annotated ? POINTS_FOR_ANNOTATIONS : 0);
    const points = 1 + Number(!!pull) + forChecks + lists.queries;
    allowance.noteRead({ points, fingerprint, news: newsIn(snapshot) });
    return { ...reading, snapshot: { ...snapshot, lagging: snapshot.lagging || someoneUnknown } };
  }
}

const nameOf = (actor: Actor) => (isBot(actor) ? `${actor?.login}[bot]` : actor?.login);

/** What no stranger can change. */
function newsIn({ attempt, labelled, subject, pull, posted }: Snapshot): string {
  const latest = [subject.comments, pull?.comments].map((comments) => comments?.at(-1)?.id);
  return JSON.stringify([attempt?.id, labelled, latest, pull?.number, posted.length]);
}
