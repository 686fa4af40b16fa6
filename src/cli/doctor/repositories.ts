import PQueue from 'p-queue';
import type { RepositorySettings } from '../../core/settings.js';
import type { Mirror } from '../../git/mirror.js';
import { unlessMissing } from '../../github/connection.js';
import type { GitHub, GitHubOptions } from '../../github/github.js';
import { query } from '../../github/graphql.js';
import { routeOf, type Repository } from '../../github/repository.js';
import { SETTINGS, type SettingsNode } from '../../github/settings-files.js';
import { shellQuote } from '../../process/run.js';
import { failed, ok, skipped, some, unlessAny, warning, type Finding } from './finding.js';
import { TELLING_FILES, type Needs } from './toolchain.js';
import { CI_SECRETS, findingsOnWorkflows } from './workflows.js';

const AT_ONCE = 8;
const UNREADABLE = "Check Oompa's permissions for it, and try again.";

const FILES = TELLING_FILES.map(
  (file, index) => `file${index}: object(expression: "HEAD:${file}") { ... on Blob { text } }`,
);
type FilesNode = SettingsNode & Record<`file${number}`, { text?: string | null } | null>;

/** Asks each repository something. One that cannot answer is a finding, and stops no other. */
async function askEach<T>(
  repositories: Repository[],
  { check, fix }: { check: string; fix: string },
  ask: (repository: Repository) => Promise<T>,
) {
  const answers: T[] = [];
  const problems: Finding[] = [];
  const results = await new PQueue({ concurrency: AT_ONCE }).addAll(
    repositories.map(
      (repository) => () =>
        ask(repository).then(
          (answer) => ({ answer }),
          (error: Error) => failed(check, `${repository.fullName}: ${error.message}`, fix),
        ),
    ),
  );
  for (const result of results) {
    if ('answer' in result) answers.push(result.answer);
    else problems.push(result);
  }
  return { answers, problems };
}

/** One repository with the label is enough to start. */
export async function checkLabels(repositories: Repository[], name: string): Promise<Finding[]> {
  const check = 'Label';
  const { answers, problems } = await askEach(
    repositories,
    { check, fix: UNREADABLE },
    async (repository) => {
      const label = await unlessMissing(
        repository.connection.read(({ rest }) =>
          rest.issues.getLabel({ ...routeOf(repository), name }),
        ),
      );
      return label ? [] : [repository.fullName];
    },
  );
  const without = answers.flat();
  if (without.length > 0) {
    const report = without.length === repositories.length ? failed : warning;
    const fix = `gh label create ${shellQuote(name)} --repo ${without[0]}`;
    problems.push(report(check, `There is no label ${name} in ${some(without)}`, fix));
  }
  return unlessAny(problems, check, `Every repository has ${name}`);
}

/** Also says what each repository needs of the toolchain. */
export async function checkSettingsFiles(repositories: Repository[], github: GitHub) {
  const check = 'oompa.yml';
  const { answers, problems } = await askEach(
    repositories,
    { check, fix: UNREADABLE },
    async (repository) => {
      const { node } = await query<{ node: FilesNode | null }>(
        repository.connection,
        `query Files($id: ID!) { node(id: $id) { ... on Repository { ${SETTINGS} ${FILES.join(' ')} } } }`,
        { id: repository.nodeId },
      );
      if (!node) throw new Error('GitHub does not show it.');
      const files = new Map(
        TELLING_FILES.flatMap((file, index) => {
          const blob = node[`file${index}`];
          return blob ? [[file, blob.text ?? '']] : [];
        }),
      );
      return {
        served: repository,
        repository: repository.fullName,
        files,
        reading: await github.readSettings(repository, node),
      };
    },
  );
  const needs = answers.map(({ repository, files, reading }): Needs => {
    if ('settings' in reading) return { repository, files, ...reading.settings };
    const fix = 'Correct it on the default branch. Until then the repository is paused.';
    problems.push(failed(check, `${repository}: ${reading.problem}`, fix));
    return { repository, files, setup: [], verify: [] };
  });
  const valid = answers.flatMap(({ served, reading }) =>
    'settings' in reading ? [[served, reading.settings] as const] : [],
  );
  const sources = [...new Set(answers.map(({ reading }) => reading.source))].map((source) => {
    const using = answers.filter(({ reading }) => reading.source === source);
    return `${some(using.map(({ repository }) => repository))}: ${source}`;
  });
  return {
    needs,
    settings: new Map(valid),
    findings: unlessAny(problems, check, sources.join('; ')),
  };
}

/** A repository whose settings are wrong is left out, since what it allows is not known. */
export async function checkWorkflows(
  settings: Map<Repository, RepositorySettings>,
  github: GitHub,
): Promise<Finding[]> {
  if (settings.size === 0) return skipped([CI_SECRETS], 'valid settings');
  const { answers, problems } = await askEach(
    [...settings.keys()],
    { check: CI_SECRETS, fix: UNREADABLE },
    async (repository) => {
      const own = settings.get(repository);
      return own ? findingsOnWorkflows(repository, own, await github.self()) : [];
    },
  );
  const text = "No workflow hands Oompa's code more than ci-secrets allows";
  return unlessAny([...problems, ...answers.flat()], CI_SECRETS, text);
}

/** Fetching a ref that does not exist signs in as the worker does, and downloads nothing. */
export async function checkGitAccess(
  repositories: Repository[],
  github: GitHub,
  { auth }: GitHubOptions,
  mirror: Mirror,
): Promise<Finding[]> {
  const check = 'Git access';
  const fix = "Give Oompa write access to its contents, and check git's proxy and certificates.";
  const { problems } = await askEach(repositories, { check, fix }, async (repository) => {
    const remote = { url: repository.cloneUrl, token: () => github.gitToken(repository) };
    await (await mirror.open()).fetch(remote, 'refs/oompa/doctor', 'refs/doctor');
    if (auth.kind === 'app') return;
    const { data } = await repository.connection.read(({ rest }) =>
      rest.repos.get(routeOf(repository)),
    );
    if (!data.permissions?.push) throw new Error("the token's owner may not push to it");
  });
  return problems.length > 0 ? problems : [ok(check, 'Git can fetch from every repository')];
}
