import { Command, InvalidArgumentError } from 'commander';

export interface AdoptFlags {
  remote?: string;
  pushRemote?: string;
  yes?: boolean;
  skip?: boolean;
  all?: boolean;
}

export function adoptCommand(): Command {
  return new Command('adopt')
    .description('List the work that Oompa has handed off, or take it over in this clone')
    .argument(
      '[number]',
      'the issue or pull request; without it, list what is waiting',
      parseNumber,
    )
    .option('--remote <name>', 'the remote of the project (default: the one with Oompa’s notes)')
    .option('--push-remote <name>', 'the remote that you push to (default: your fork, if any)')
    .option('-y, --yes', 'adopt without asking')
    .option('--skip', 'leave out the first commit that conflicts, for good')
    .option('--all', 'also show the drafted replies that you have had already');
}

function parseNumber(text: string): number {
  const digits = /^#?([1-9]\d{0,9})$/.exec(text.trim())?.[1];
  if (!digits) throw new InvalidArgumentError('Give the number of an issue, such as 12.');
  return Number(digits);
}
