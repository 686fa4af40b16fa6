import type { Command } from 'commander';
import { runLoop } from '../../refine/loop.js';
import { unconfined } from '../../process/unconfined.js';
import type { RefineFlags } from './flags.js';
import { atTerminal, ownEnvironment } from './terminal.js';

export async function loop(command: Command): Promise<number> {
  const flags = command.opts<RefineFlags>();
  return atTerminal(command, unconfined(ownEnvironment()), async (prompt, workshop) => {
    const { succeeded } = await runLoop({
      ...workshop,
      prompt,
      cwd: process.cwd(),
      iterations: flags.iterations,
      verify: flags.verify ?? [],
      sleepMs: flags.sleep,
      systemPrompt: flags.systemPrompt,
      appendSystemPrompt: flags.appendSystemPrompt,
    });
    return succeeded;
  });
}
