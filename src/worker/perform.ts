import { FAILED_LABEL } from '../core/course.js';
import type { Action, ActionOf, Guarded } from '../core/decision.js';
import { keyOf } from '../core/record.js';
import { isHopeless } from '../github/writes.js';
import { deleteNote } from '../publish/note.js';
import { send, showStatus } from '../publish/outbox.js';
import { check } from './actions/check.js';
import { evolve } from './actions/evolve.js';
import { guardCi, recheckWorkflows } from './actions/guard-ci.js';
import { prepare } from './actions/prepare.js';
import { announce, push } from './actions/push.js';
import { collect, repair, run } from './actions/run.js';
import { removeWorkspace, type Context } from './context.js';

type Performers = {
  [Type in Action['type']]: (context: Context, action: ActionOf<Type>) => Promise<void> | void;
};

/**
 * These must not act on a snapshot that is more than a moment old: a label may have come off, a
 * stranger may have edited the issue, or the pull request may have been closed.
 */
export const NEEDS_FRESH_SNAPSHOT: Action['type'][] = [
  'begin',
  'run',
  'repair',
  'evolve',
  'push',
  'relabel',
];

/** Spends no money on work that could not be pushed. */
function guarded<Paid extends Guarded>(pay: (context: Context, action: Paid) => Promise<void>) {
  return async (context: Context, action: Paid) => {
    if ((await guardCi(context, action)).kind === 'clear') await pay(context, action);
  };
}

const PERFORMERS: Performers = {
  begin: ({ services, item }) => services.store.setItem(keyOf(item), item),
  record: ({ emitUnsaved }, { event }) => emitUnsaved(event),
  async run(context, action) {
    const assignment = await prepare(context, action.assignment);
    if (!assignment) return;
    // The status comment is owed from here on, and reading the workflows may take a first clone.
    context.emitUnsaved({ type: 'work-began', ...assignment });
    await guarded(run)(context, { ...action, assignment });
  },
  repair: guarded(repair),
  collect,
  check,
  evolve: guarded(evolve),
  push,
  'recheck-workflows': recheckWorkflows,
  announce,
  post: (context, { comment }) => send(context, comment),
  report: (context, { body }) => showStatus(context, body),

  async relabel({ item, repository, github, services, emitUnsaved }, { as }) {
    if (as === 'failed') {
      await github.removeLabel(repository, item.number, services.settings.label);
      await github.addLabel(repository, item.number, FAILED_LABEL);
    } else {
      await github.removeLabel(repository, item.number, FAILED_LABEL);
    }
    emitUnsaved({ type: 'relabelled', as });
  },

  async acknowledge({ repository, github, emitUnsaved }, { comment, group }) {
    await github.acknowledge(repository, comment.id).catch((error: unknown) => {
      if (!isHopeless(error)) throw error;
    });
    emitUnsaved({ type: 'acknowledged', id: group });
  },

  async forget(context) {
    const { item, services } = context;
    if (item.hasNote) await deleteNote(context);
    await removeWorkspace(services, item);
    services.store.setItem(keyOf(item), undefined);
  },
};

export async function perform(context: Context, action: Action): Promise<void> {
  const performer = PERFORMERS[action.type] as (context: Context, action: Action) => Promise<void>;
  await performer(context, action);
}
