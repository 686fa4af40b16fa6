import { afterEach, expect } from '@jest/globals';
import { setStage, type Stage, type StageOptions } from './stage.js';

const stages: Stage[] = [];

afterEach(async () => {
  const ended = stages.splice(0);
  for (const stage of ended) await stage.close();
  // Otherwise "it did nothing" could mean "it crashed".
  expect(ended.flatMap((stage) => stage.unexpectedErrors())).toEqual([]);
});

/** A stage that closes when the test ends, and fails it for a broken contract or a stray error. */
export async function useStage(options?: StageOptions) {
  const stage = await setStage(options);
  stages.push(stage);
  return stage;
}
