/**
 * Has the released worker write `states/SCENE.json`, for the quick tests of the migration.
 *
 *   npx tsx test/upgrade/record-states.ts [SCENE ...]
 */
import { copyFileSync } from 'node:fs';
import { setStage } from '../support/stage.js';
import { afterScene, SCENES, type SceneName } from './scenes.js';

const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(SCENES)) {
  const stage = await afterScene(name as SceneName, setStage);
  copyFileSync(stage.statePath, new URL(`states/${name}.json`, import.meta.url));
  await stage.close();
}
