// What derives from the declarations. To write it anew: npx tsx test/config/regenerate.ts
import { toJSONSchema } from 'zod';
import { DECLARATIONS, type Declaration } from '../../src/config/declarations.js';
import { repositoryFile } from '../../src/config/repository-schema.js';
import { TASKS } from '../../src/tasks/index.js';

export const schemaText = () =>
  `${JSON.stringify(toJSONSchema(repositoryFile(TASKS), { target: 'draft-7' }), null, 2)}\n`;

/** The cells of the reference's table of host settings. */
export function hostRows(): string[][] {
  const code = (text?: string) => (text ? `\`${text}\`` : '');
  return Object.values<Declaration>(DECLARATIONS).map((setting) => [
    code(setting.flag?.split(' ')[0]),
    code(setting.variable),
    code(setting.default),
    setting.meaning.replace('*', '`*`'),
  ]);
}
