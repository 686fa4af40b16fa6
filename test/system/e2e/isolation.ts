import { describe } from '@jest/globals';
import { needing } from '../../support/isolation.js';

/** `user` has the open network, because `public` would set a rule in the host's firewall. */
const FLAGS = {
  bubblewrap: ['--isolation', 'bubblewrap'],
  user: ['--isolation', 'user', '--agent-network', 'open'],
};

export function inEachMode(declare: (flags: string[]) => void) {
  for (const mode of ['bubblewrap', 'user'] as const) {
    needing(describe, mode)(`with ${mode} isolation`, () => declare(FLAGS[mode]));
  }
}
