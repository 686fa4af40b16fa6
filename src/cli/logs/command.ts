import { join } from 'node:path';
import type { Command } from 'commander';
import { loadSettings } from '../../config/host.js';
import { wantsColor } from '../display/color.js';
import { Display } from '../display/display.js';
import { entriesOf } from './entries.js';
import { findTranscript, parseReference } from './find.js';
import { readState } from '../../state/state-file.js';
import { interruption } from '../interruption.js';
import type { LogsFlags } from './flags.js';
import { sourcesOf } from '../sources.js';

export async function logs(command: Command): Promise<number> {
  const flags = command.opts<LogsFlags>();
  const wanted = parseReference(command.args[0] ?? '');
  const { cloneDir, statePath } = loadSettings(['cloneDir', 'statePath'], sourcesOf(command));
  const items = Object.values((await readState(statePath)).state?.items ?? {});
  const { path, name } = await findTranscript(join(cloneDir, 'logs'), items, wanted);

  const signal = interruption();
  const color = wantsColor(process.stdout, process.env);
  const display = new Display(process.stdout, { ...flags, color, statusLine: flags.follow });
  const note = (text: string) => flags.json || display.show({ type: 'notice', text });
  let empty = true;
  // A heading opens each task, and each further run within one.
  let section: { task?: string; hasRun?: boolean } = {};
  try {
    for await (const entry of entriesOf(path, flags.follow ? signal : undefined)) {
      if (signal.aborted) break;
      const isRun = entry.type === 'agent-start' && !entry.actor;
      if (entry.task !== section.task || (isRun && section.hasRun)) {
        section = { task: entry.task };
        const time = `${entry.time.slice(0, 16).replace('T', ' ')} UTC`;
        note(`${empty ? '' : '\n'}${[name, entry.task, time].filter(Boolean).join(' · ')}`);
      }
      section.hasRun ||= isRun;
      display.show(entry);
      empty = false;
    }
    if (empty) note(`Nothing has run for ${name} yet.`);
  } finally {
    display.close();
  }
  return 0;
}
