import { paragraphs } from '../text/paragraphs.js';
import type { Wait } from './decision.js';
import { marked } from './marker.js';
import { handsOff, keyFor, mayPost, type View } from './view.js';

/** The status comment's topic once the attempt is over, which GitHub then remembers for us. */
export const ENDED = 'status:ended';

/** The status comment as it should read, if it does not. None is made before work begins. */
export function statusOwed(view: View, wait: Wait | undefined): string | undefined {
  const { item, snapshot } = view;
  if (!mayPost(snapshot) || !(item.status ?? snapshot.status)) return undefined;
  const key = keyFor(item, item.phase === 'done' ? ENDED : 'status');
  const body = marked(
    { key, answers: [] },
    paragraphs(`🤖 ${statusText(view, wait)}`, othersText(view)),
  );
  return body === (item.status?.body ?? snapshot.status?.body) ? undefined : body;
}

function statusText({ item, snapshot }: View, wait: Wait | undefined): string {
  if (item.phase === 'done') return item.outcome ?? 'Done.';
  if (item.phase === 'failed') return 'I could not finish this. My last comment says why.';
  if (!item.pull) return wait ? `Waiting: ${wait.why}.` : 'I am working on this.';
  const which = snapshot.subject.kind === 'pull' ? 'this pull request' : `#${item.pull.number}`;
  if (wait) return `Waiting, on ${which}: ${wait.why}.`;
  const handoff = `I cannot push to its branch, so my commits and replies wait for \`oompa adopt ${item.number}\`.`;
  return `I am looking after ${which}, and will answer reviews.${handsOff(snapshot) ? ` ${handoff}` : ''}`;
}

const MAX_OTHERS = 5;

function othersText({ item, snapshot: { strangersPulls } }: View): string | undefined {
  if (item.phase === 'done' || strangersPulls.length === 0) return undefined;
  const shown = strangersPulls.slice(0, MAX_OTHERS).map((number) => `#${number}`);
  const more = strangersPulls.length > MAX_OTHERS ? ' and more' : '';
  return `Also open for this issue, from outside the project: ${shown.join(', ')}${more}. To leave it to them, say \`/oompa stop\`.`;
}
