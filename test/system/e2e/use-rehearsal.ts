import { afterEach } from '@jest/globals';
import { startRehearsal, type Rehearsal, type RehearsalOptions } from '../../support/rehearsal.js';

const open: Rehearsal[] = [];
afterEach(async () => {
  await Promise.all(open.splice(0).map((rehearsal) => rehearsal.close()));
});

/** A rehearsal that is closed when the test ends. */
export async function useRehearsal(options?: RehearsalOptions) {
  const rehearsal = await startRehearsal(options);
  open.push(rehearsal);
  return rehearsal;
}
