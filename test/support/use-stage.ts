import { afterEach } from '@jest/globals';
import { setStage, type Stage, type StageOptions } from './stage.js';

const stages: Stage[] = [];

afterEach(async () => {
  for (const stage of stages.splice(0)) await stage.close();
});

/** A stage that closes when the test ends, and fails it if GitHub's contract was broken. */
export async function useStage(options?: StageOptions) {
  const stage = await setStage(options);
  stages.push(stage);
  return stage;
}
