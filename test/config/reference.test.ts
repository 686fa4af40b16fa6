// When one of these fails, run: npx tsx test/config/regenerate.ts
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { EVOLVE, repositoryFile } from '../../src/config/repository-schema.js';
import { TASKS } from '../../src/tasks/index.js';
import { hostRows, schemaText } from './generated.js';

const page = readFileSync('docs/settings.md', 'utf8');
const rows = (page.match(/^\|.*/gm) ?? []).map((row) =>
  row
    .split('|')
    .slice(1, -1)
    .map((cell) => cell.trim()),
);

test('the reference has every host setting as it is declared', () => {
  for (const row of hostRows()) expect(rows).toContainEqual(row);
});

test('the reference has every key of the repository file', () => {
  const keys = [
    ...Object.keys(repositoryFile(TASKS).shape),
    ...Object.keys(EVOLVE.shape).map((key) => `evolve.${key}`),
  ];
  for (const key of keys) expect(rows.map(([first]) => first)).toContain(`\`${key}\``);
});

test('the schema for editors is up to date', () => {
  expect(readFileSync('oompa.schema.json', 'utf8')).toBe(schemaText());
});

test("the schema accepts the reference's example and refuses an unknown key", () => {
  const validate = new Ajv().compile(JSON.parse(schemaText()));
  expect(validate(parse(/```yaml\n([^]*?)```/.exec(page)[1]))).toBe(true);
  expect(validate({ fixci: true })).toBe(false);
});
