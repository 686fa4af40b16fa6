import { Command } from 'commander';
import { addHostFlags } from '../../config/flags.js';

export function doctorCommand(): Command {
  return addHostFlags(
    new Command('doctor').description('Check all that the worker needs, and say how to fix it'),
  );
}
