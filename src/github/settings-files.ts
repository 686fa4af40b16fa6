import type { Logger } from 'pino';
import type { RepositorySettings } from '../core/settings.js';
import { OwnersFiles, type Files } from './owners-files.js';
import type { Repository } from './repository.js';

export interface SettingsNode extends Files {
  owner: { maybeShared: Files | null };
}

export type SettingsReading = { settings: RepositorySettings } | { problem: string };
export type ReadSettings = (files: {
  own?: string;
  organisation?: string;
  names?: { own?: string; organisation?: string };
}) => SettingsReading;

const SPELLINGS = ['yml', 'yaml'] as const;
const pathOf = (spelling: string) => `.github/oompa.${spelling}`;

const FILES = SPELLINGS.map(
  (spelling) =>
    `${spelling}: object(expression: "HEAD:${pathOf(spelling)}") { ... on Blob { text isTruncated } }`,
).join(' ');

export const SETTINGS = `${FILES} owner { maybeShared: repository(name: ".github") { ${FILES} } }`;

const isEmpty = (files: Files | null) => !files?.yml && !files?.yaml;

/** Works out a repository's settings, from its own file and its owner's. */
export class SettingsFiles {
  private readonly owners?: OwnersFiles;
  /** The repositories whose settings depend on an owner's file that GraphQL does not show. */
  private readonly dependent = new Set<number>();
  private readonly logged = new Map<number, string>();

  constructor(
    private readonly parse: ReadSettings,
    private readonly options: { auth: { kind: string }; log: Logger; now: () => number },
  ) {
    // A person's token sees every public repository in GraphQL too.
    if (options.auth.kind === 'app') this.owners = new OwnersFiles(pathOf, options.now);
  }

  /** Starts what `read` will need, so that it runs beside the query in place of after it. */
  prepare(repository: Repository): void {
    if (this.dependent.has(repository.id)) this.owners?.read(repository).catch(() => {});
  }

  /**
   * `source` names the files that apply. With `lazily`, an owner that had no file is not asked
   * again, so that an idle poll costs nothing more. Throws if GitHub cannot say whether there is one.
   */
  async read(
    repository: Repository,
    node: SettingsNode,
    { lazily = false } = {},
  ): Promise<SettingsReading & { source: string }> {
    const own = fileIn(node, '');
    const inherits = !own || ('text' in own && own.text.includes('_extends'));
    let files = inherits ? node.owner.maybeShared : null;
    if (inherits && isEmpty(files) && this.owners) {
      this.dependent.add(repository.id);
      files = await this.owners.read(repository, { lazily: lazily && !own });
    } else {
      this.dependent.delete(repository.id);
    }
    const shared = fileIn(files, " in the owner's .github repository");

    const names = [own, shared].flatMap((file) => file?.name ?? []);
    const source =
      names.join(', which extends ') ||
      `the defaults, since no ${pathOf('yml')} can be seen in it or in ${repository.owner}/.github`;
    if (this.logged.get(repository.id) !== source) {
      this.options.log.info(`The settings of ${repository.fullName}: ${source}`);
    }
    this.logged.set(repository.id, source);

    if (own && 'problem' in own) return { problem: own.problem, source };
    if (shared && 'problem' in shared) return { problem: shared.problem, source };
    const texts = { own: own?.text, organisation: shared?.text };
    return {
      ...this.parse({ ...texts, names: { own: own?.name, organisation: shared?.name } }),
      source,
    };
  }

  /**
   * The same, for a repository where Oompa may last have been allowed to post. The defaults stand in
   * for a wrong file there, so that it can read on and say what is wrong.
   */
  async readOrDefaults(
    repository: Repository,
    node: SettingsNode,
    { mayPost, lazily }: { mayPost: boolean; lazily?: boolean },
  ): Promise<SettingsReading & { error?: string }> {
    const reading = await this.read(repository, node, { lazily });
    return 'problem' in reading && mayPost
      ? { ...this.parse({}), error: reading.problem }
      : reading;
  }
}

type File = { name: string } & ({ text: string } | { problem: string });

function fileIn(files: Files | null, where: string): File | undefined {
  const [spelling, other] = SPELLINGS.filter((each) => files?.[each]);
  const blob = spelling && files?.[spelling];
  if (!spelling || !blob) return undefined;
  const name = pathOf(spelling) + where;
  if (other) {
    return {
      name,
      problem: `There is both ${pathOf(spelling)} and ${pathOf(other)}${where}. Keep one.`,
    };
  }
  return typeof blob.text === 'string' && !blob.isTruncated
    ? { name, text: blob.text }
    : { name, problem: `${name} is not a short text file in UTF-8.` };
}
