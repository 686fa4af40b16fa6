import type { Task } from '../task.js';

export const FAILED_LABEL = 'ai-failed';

/** Fresh, so that a label which has been applied anew is seen, and stays. */
export const relabel: Task = {
  name: 'relabel',
  fresh: true,
  async perform({ item, repository, services }) {
    const { github, settings } = services;
    const owed = item.labelsOwed;
    if (owed === 'failed') {
      await github.removeLabel(repository, item.number, settings.label);
      await github.addLabel(repository, item.number, FAILED_LABEL);
    } else {
      await github.removeLabel(repository, item.number, FAILED_LABEL);
    }
    if (item.labelsOwed === owed) item.labelsOwed = undefined;
  },
};
