import type { Command } from 'commander';
import { runLoop } from '../../refine/loop.js';
import { localShell } from '../../process/unconfined.js';
import type { RefineFlags } from './flags.js';
import { atTerminal, ownEnvironment } from './terminal.js';

export async function loop(command: Command): Promise<number> {
  const flags = command.opts<RefineFlags>();
  const shell = localShell(ownEnvironment());
  return atTerminal(command, { shell }, async (prompt, terminal) => {
    const { succeeded } = await runLoop({
      ...terminal,
      shell,
      prompt,
      cwd: process.cwd(),
      iterations: flags.iterations,
      verify: flags.verify ?? [],
      systemPrompt: flags.systemPrompt,
      appendSystemPrompt: flags.appendSystemPrompt,
    });
    return succeeded;
  });
}
