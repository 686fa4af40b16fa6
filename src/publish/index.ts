import { handsOff } from '../core/view.js';
import { handoff } from './handoff.js';
import type { PublishContext, Publisher } from './publisher.js';
import { pullRequest } from './pull-request.js';

export function publisherFor(context: PublishContext): Publisher {
  return handsOff(context.snapshot) ? handoff(context) : pullRequest(context);
}
