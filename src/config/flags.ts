import type { Command } from 'commander';
import { DECLARATIONS, SETTING_NAMES, type Declaration, type SettingName } from './declarations.js';

/**
 * Adds the flags of the host settings, or of those named. Commander is given no defaults and no
 * parsers, so that an absent flag leaves room for the environment and all faults are listed at once.
 */
export function addHostFlags(command: Command, names: SettingName[] = SETTING_NAMES): Command {
  const declarations = names.map((name): Declaration => DECLARATIONS[name]);
  for (const { flag, variable, meaning, default: preset } of declarations) {
    if (!flag) continue;
    const notes = preset && flag.includes('<') ? `default: ${preset}, ` : '';
    const option = command.createOption(flag, `${meaning} (${notes}env: ${variable})`);
    if (flag.endsWith('<list>')) {
      option.argParser((item, earlier: string[] = []) => [...earlier, item]);
    }
    command.addOption(option);
  }

  const variables = declarations.filter(({ flag }) => !flag);
  if (variables.length === 0) return command;
  const width = Math.max(...variables.map(({ variable }) => variable.length));
  return command.addHelpText('after', () => {
    const help = command.createHelp();
    help.prepareContext({ helpWidth: command.configureOutput().getOutHelpWidth?.() });
    const rows = variables.map((each) => help.formatItem(each.variable, width, each.meaning, help));
    return ['', 'Variables, from the environment or .env:', ...rows].join('\n');
  });
}
