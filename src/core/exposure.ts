import { isGuarded, type Decision, type Step } from './decision.js';
import { unlessFailing } from './failures.js';
import type { View } from './view.js';

/**
 * What takes the place of a step once the workflows have stopped it. The correction may be in the
 * settings, a workflow or an environment's rules, so each new snapshot calls for another look.
 */
export function unlessExposed(view: View, { action }: Step): Decision | undefined {
  const { exposure } = view.item;
  if (!exposure || !isGuarded(action)) return undefined;
  if (view.readAt > exposure.readAt) {
    const recheck = { type: 'recheck-workflows', before: action } as const;
    return unlessFailing(view, { action: recheck, why: 'they may have been corrected' });
  }
  return { why: exposure.why, notice: exposure.notice, recheck: true };
}
