import type { Command } from 'commander';
import { loadSettings } from '../../config/host.js';
import { overviewJson, overviewLines, healthLines } from './output.js';
import { readOverview } from './overview.js';
import { healthAt } from '../../state/health.js';
import type { StatusFlags } from './flags.js';
import { standardPage } from '../page.js';
import { sourcesOf } from '../sources.js';

export async function status(command: Command): Promise<number> {
  const { json, health } = command.opts<StatusFlags>();
  const { statePath } = loadSettings(['statePath'], sourcesOf(command));
  const page = standardPage();
  if (health) {
    const worker = await healthAt(statePath, Date.now());
    page.print(healthLines(worker, statePath, page));
    return worker.state === 'running' ? 0 : 1;
  }
  const overview = await readOverview(statePath, Date.now());
  page.print(json ? [overviewJson(overview)] : overviewLines(overview, statePath, page));
  return 0;
}
