import colors from 'picocolors';
import { hostHas } from '../support/isolation.js';
import { startRehearsal } from '../support/rehearsal.js';
import { print } from './narration.js';
import { FILES, script } from './project.js';
import { playStory } from './story.js';

// Heard from the start, so that an early Ctrl-C leaves no folder behind either.
const interrupted = new Promise<'interrupted'>((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => resolve('interrupted'));
});
const isolated = hostHas('bubblewrap');

print(colors.bold('The real worker and the real Claude Code, against a stand-in GitHub.'));
print('The model is scripted, so this needs no account and costs nothing.');
print(
  isolated
    ? 'The agent runs in a bubblewrap sandbox.'
    : 'bubblewrap does not work here, so the agent runs with no isolation.',
);
print();

const rehearsal = await startRehearsal({ files: FILES, script });
try {
  rehearsal.start('--isolation', isolated ? 'bubblewrap' : 'none');
  if ((await Promise.race([playStory(rehearsal), interrupted])) === 'interrupted') {
    process.exitCode = 130;
  } else {
    print('\nREADME.md shows how to run it for real.');
  }
} catch (error) {
  console.error(`\nThe demo failed: ${error.message}`);
  process.exitCode = 1;
} finally {
  await rehearsal.close();
}
