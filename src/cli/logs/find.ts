import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { refuse } from '../../config/values.js';
import { keyOf, type Item } from '../../core/record.js';
import { entriesOf, unlessMissing } from './entries.js';

export interface Reference {
  /** In lower case: `name` or `owner/name`. */
  repository?: string;
  number: number;
}

const SHORT = /^(?:((?:[\w.-]+\/)?[\w.-]+)?#)?(\d{1,15})$/;
const ADDRESS =
  /^(?:https?:\/\/)?[^/]+\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d{1,15})(?:[/?#].*)?$/;

export function parseReference(typed: string): Reference {
  const text = typed.trim().toLowerCase();
  const [, repository, number] =
    SHORT.exec(text) ??
    ADDRESS.exec(text) ??
    refuse(typed, 'an issue. Write 7, repo#7, owner/repo#7 or its URL');
  return { repository, number: Number(number) };
}

/** The one item that is meant, among those in the state and those that left only a transcript. */
export async function findTranscript(folder: string, items: Item[], wanted: Reference) {
  const { repository, number } = wanted;
  const pathOf = (key: string) => join(folder, `${key}.jsonl`);
  const found = new Map<string, { repository: string; number: number }>();
  for (const item of items.filter((item) => [item.number, item.pull?.number].includes(number))) {
    found.set(keyOf(item), { repository: item.repository.name, number: item.number });
  }
  for (const file of (await readdir(folder).catch(unlessMissing)) ?? []) {
    const [, key, itsNumber] = /^(\d+-(\d+))\.jsonl(?:\.old)?$/.exec(file) ?? [];
    if (!key || Number(itsNumber) !== number || found.has(key)) continue;
    found.set(key, { repository: await lastNameIn(pathOf(key)), number });
  }

  const matches = [...found]
    .filter(
      ([, item]) => !repository || `/${item.repository.toLowerCase()}`.endsWith(`/${repository}`),
    )
    .map(([key, item]) => ({ path: pathOf(key), name: `${item.repository}#${item.number}` }));
  const [match, another] = matches;
  const asked = `${repository ?? ''}#${number}`;
  if (!match) {
    throw new Error(
      `${folder} has no transcript of ${asked}. \`oompa status\` lists the work in hand.`,
    );
  }
  if (another) {
    throw new Error(
      `${asked} could be ${matches.map(({ name }) => name).join(' or ')}. Say which.`,
    );
  }
  return match;
}

/** The last, since a repository can be renamed. */
async function lastNameIn(path: string): Promise<string> {
  let name = '';
  for await (const entry of entriesOf(path)) name = entry.repository ?? name;
  return name;
}
