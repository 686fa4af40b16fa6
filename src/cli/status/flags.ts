import { Command, Option } from 'commander';
import { addHostFlags } from '../../config/flags.js';

export interface StatusFlags {
  json?: boolean;
  health?: boolean;
}

export function statusCommand(): Command {
  const health = new Option('--health', 'Exit with 0 only if a worker is running and healthy');
  const command = new Command('status')
    .description("Show the work in hand, today's spend and any pause")
    .option('--json', 'Print it as JSON')
    .addOption(health.conflicts('json'));
  return addHostFlags(command, ['statePath']);
}
