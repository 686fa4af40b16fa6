import { Command } from 'commander';
import { addHostFlags } from '../../config/flags.js';

export interface SetupFlags {
  org?: string;
  name?: string;
}

export function setupCommand(): Command {
  const command = new Command('setup')
    .description('Register the GitHub App, and store its id and key here')
    .option('--org <name>', 'The organisation that will own the App. If unset, your own account')
    .option('--name <name>', "The App's name, which must be unique on GitHub");
  return addHostFlags(command, ['githubApiUrl']);
}
