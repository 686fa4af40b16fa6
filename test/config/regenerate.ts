import { readFileSync, writeFileSync } from 'node:fs';
import { format } from 'prettier';
import { hostRows, schemaText } from './generated.js';

writeFileSync('oompa.schema.json', schemaText());

const rows = hostRows().map((cells) => `| ${cells.join(' | ')} |\n`);
const page = readFileSync('docs/settings.md', 'utf8').replace(
  /(^\| Flag .*\n.*\n)(?:\|.*\n)*/m,
  (_, header) => header + rows.join(''),
);
writeFileSync('docs/settings.md', await format(page, { parser: 'markdown' }));
