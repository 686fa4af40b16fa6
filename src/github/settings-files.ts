import type { RepositorySettings } from '../core/settings.js';

type Blob = { text: string | null; isTruncated: boolean } | null;

export interface SettingsNode {
  own: Blob;
  owner: { maybeShared: { file: Blob } | null };
}

export type SettingsReading = { settings: RepositorySettings } | { problem: string };
export type ReadSettings = (files: { own?: string; organisation?: string }) => SettingsReading;

const FILE = 'object(expression: "HEAD:.github/oompa.yml") { ... on Blob { text isTruncated } }';

export const SETTINGS = `own: ${FILE}
  owner { maybeShared: repository(name: ".github") { file: ${FILE} } }`;

/**
 * The same, for a repository where Oompa was last allowed to post. The defaults stand in for a wrong
 * file there, so that it can read on and say what is wrong.
 */
export function settingsOrDefaults(
  node: SettingsNode,
  read: ReadSettings,
  mayPost: boolean,
): SettingsReading & { error?: string } {
  const reading = settingsOf(node, read);
  return 'problem' in reading && mayPost ? { ...read({}), error: reading.problem } : reading;
}

export function settingsOf({ own, owner }: SettingsNode, read: ReadSettings): SettingsReading {
  const shared = owner.maybeShared?.file;
  const used = own ?? shared;
  if (used && (typeof used.text !== 'string' || used.isTruncated)) {
    return { problem: '.github/oompa.yml is not a short text file in UTF-8.' };
  }
  return read({ own: own?.text ?? undefined, organisation: shared?.text ?? undefined });
}
