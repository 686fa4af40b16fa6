import type { Overview } from './overview.js';
import type { Health } from '../../state/health.js';
import { dollars } from '../../text/dollars.js';
import { inertJson } from '../display/json.js';
import { fit, wrap, type Look } from '../display/layout.js';
import { inset } from '../display/page.js';

export function healthLines(worker: Health, path: string, look: Look): string[] {
  const { width, colors } = look;
  if (worker.state === 'stopped') {
    return wrap(`No worker is running on ${path}`, width).map(colors.yellow);
  }
  const who = `process ${worker.pid} on ${worker.host}`;
  if (worker.state === 'running')
    return wrap(`A worker is running: ${who}`, width).map(colors.green);
  if (worker.state === 'unhealthy') {
    return [
      ...wrap(`The worker (${who}) is unhealthy:`, width).map(colors.red),
      ...inset(worker.why, 2, look),
    ];
  }
  const overdue = `a poll was due by ${worker.dueAt}`;
  return wrap(`The worker (${who}) is stuck: ${overdue}. Restart it.`, width).map(colors.red);
}

export function overviewLines(overview: Overview, path: string, look: Look): string[] {
  const { worker, today, pauses, items, damaged, damagedItems } = overview;
  const { width, colors } = look;
  return [
    ...healthLines(worker, path, look),
    `Spent today (UTC): ${dollars(today.spentUsd)}`,
    ...damaged.flatMap((file) => wrap(`${file} is damaged. This is from its backup.`, width)),
    ...damagedItems.flatMap((key) =>
      wrap(`Item ${key} is damaged. The worker restores it when it starts.`, width),
    ),
    ...pauses.flatMap(({ what, why }) => [
      '',
      colors.red(fit(`Paused: ${what}`, width)),
      ...inset(why, 2, look),
    ]),
    ...(items.length > 0 ? tables(items, look) : ['', 'No issue or pull request is in hand.']),
  ];
}

/** One for each repository. The reason has its own lines, so that it is never cut short. */
function tables(items: Overview['items'], look: Look): string[] {
  const { width, colors } = look;
  const row = (number: string, state: string, pull: string, cost: string, title: string) => {
    const start = `${number.padEnd(7)} ${state.padEnd(12)} ${pull.padEnd(7)} ${cost.padStart(7)}  `;
    return start + fit(title, width - start.length);
  };
  return items.flatMap(({ repository, number, state, pull, costUsd, title, why }, index) => [
    ...(repository === items[index - 1]?.repository
      ? []
      : [
          '',
          colors.bold(fit(repository, width)),
          colors.dim(row('Item', 'State', 'Pull', 'Cost', 'Title')),
        ]),
    row(`#${number}`, state, pull ? `#${pull}` : '-', dollars(costUsd), title),
    ...(why ? inset(why, 8, look).map(colors.dim) : []),
  ]);
}

export const overviewJson = (overview: Overview) => inertJson(overview, 2);
