import { canSee, grants, hasRole } from './access.js';
import { timestamp } from './clock.js';
import { appKey } from './credentials.js';
import { notFound, Refusal } from './http.js';
import type { Repository } from './repository.js';
import { created, ok, page, repositoryOf, type Call, type Routes } from './rest-call.js';
import {
  appShape,
  installationShape,
  profileShape,
  repositoryShape,
  userShape,
} from './rest-shapes.js';
import { sameName, type Permissions } from './world.js';

interface Narrowing {
  repositories?: string[];
  repository_ids?: number[];
  permissions?: Permissions;
}

function mintToken({ world, credentials, params, body }: Call<Narrowing | undefined>) {
  const installation = world.installations.find(({ id }) => `${id}` === params.installation_id);
  if (!installation) throw notFound();
  if (installation.suspended) throw new Refusal(403, 'This installation has been suspended');
  const permissions = { ...(body?.permissions ?? installation.permissions) };
  if (Object.entries(permissions).some((asked) => !grants(installation.permissions, ...asked))) {
    throw new Refusal(422, 'The permissions requested are not granted to this installation.');
  }
  const chosen = [...(body?.repository_ids ?? []), ...(body?.repositories ?? [])].map((key) => {
    const repository = world.repositories.find(
      ({ id, name, owner, installed }) =>
        installed &&
        sameName(owner, installation.owner) &&
        (id === key || sameName(name, `${key}`)),
    );
    if (repository) return repository;
    throw new Refusal(
      422,
      'There is at least one repository that does not exist or is not accessible to the parent installation.',
    );
  });
  const repositories = chosen.length > 0 ? chosen : undefined;
  const expiresAt = world.clock.now() + 3_600_000;
  const grant = { installation, permissions, repositories, expiresAt };
  return created({
    token: credentials.issue({ kind: 'installation', login: world.bot, ...grant }),
    expires_at: timestamp(expiresAt),
    permissions,
    repository_selection: 'selected',
    repositories: repositories?.map((repository) => repositoryShape(repository)),
  });
}

function accountOf({ world }: Call, login: string) {
  const account = world.accounts.get(login.toLowerCase());
  if (!account || account.deleted) throw notFound();
  return account;
}

const shapeFor = ({ caller }: Call, repository: Repository) =>
  repositoryShape(repository, caller.kind === 'person' ? caller.login : undefined);

const visibleRepositories = ({ world, caller }: Call) =>
  world.repositories.filter((repository) => canSee(caller, repository));

/** The list under /users has only public repositories, whoever asks. */
function listOwned(call: Call) {
  const { org, username } = call.params;
  const { login, type } = accountOf(call, org ?? username);
  if (org && type !== 'Organization') throw notFound();
  const owned = visibleRepositories(call).filter(
    (repository) => repository.owner === login && (org || !repository.private),
  );
  return page(call, owned, (repository) => shapeFor(call, repository));
}

/** What the token's owner has, or has been given a role in. */
function listAffiliated(call: Call) {
  const { caller } = call;
  if (caller.kind !== 'person') throw new Refusal(403, 'Resource not accessible by integration');
  const affiliated = visibleRepositories(call).filter(
    (repository) => repository.private || hasRole(repository, caller.login, 'triage'),
  );
  return page(call, affiliated, (repository) => shapeFor(call, repository));
}

/** Anyone may read a public repository's files. A token is held to what `canSee` allows it. */
function readFile(call: Call) {
  const { owner, repo, path } = call.params;
  const isAnonymous = call.caller.kind === 'anonymous';
  const repository = isAnonymous
    ? call.world.repository(owner, repo)
    : repositoryOf(call, 'contents:read');
  if (!repository || (isAnonymous && repository.private)) throw notFound();
  const file = repository.bare.object(`HEAD:${path}`);
  if (!file) throw notFound();
  const links = { git: null, html: null, self: call.incoming.url.href };
  return ok({
    ...{ type: 'file', encoding: 'base64', name: path.split('/').at(-1), path, sha: file.oid },
    ...{ size: file.content.length, content: file.content.toString('base64') },
    ...{ url: links.self, git_url: null, html_url: null, download_url: null, _links: links },
  });
}

function collaboratorPermission(call: Call) {
  const repository = repositoryOf(call, 'metadata:read', 'write');
  const { username } = call.params;
  const account = call.world.accounts.get(username.toLowerCase());
  // A plain "Not Found" is only ever about the repository.
  if (account?.type !== 'User' || account.deleted) {
    throw new Refusal(404, `${username} is not a user`);
  }
  const { login } = account;
  const role = repository.roleOf(login);
  const permission = role === 'triage' ? 'read' : role === 'maintain' ? 'write' : role;
  const user = { ...userShape(call.world, login), role_name: role };
  return ok({ permission, role_name: role, user });
}

/** Hands out the stand-in's one App, whatever the manifest called it. */
function convertManifest({ world, params }: Call) {
  const registration = world.manifests.find(({ code, used }) => code === params.code && !used);
  if (!registration) throw notFound();
  registration.used = true;
  return created({
    ...appShape(world),
    pem: appKey,
    client_secret: 'unused',
    webhook_secret: null,
  });
}

export const accountRoutes: Routes = {
  'GET /app': { auth: 'jwt', handle: ({ world }) => ok(appShape(world)) },
  'GET /app/installations': {
    auth: 'jwt',
    handle: (call) =>
      page(call, call.world.installations, (each) => installationShape(call.world, each)),
  },
  'POST /app/installations/{installation_id}/access_tokens': { auth: 'jwt', handle: mintToken },
  'POST /app-manifests/{code}/conversions': { auth: 'none', handle: convertManifest },
  'GET /installation/repositories': {
    handle(call) {
      if (call.caller.kind !== 'installation') {
        throw new Refusal(403, 'You must authenticate with an installation access token');
      }
      const all = visibleRepositories(call);
      const wrap = (repositories: unknown[]) => ({ total_count: all.length, repositories });
      return page(call, all, repositoryShape, wrap);
    },
  },
  'GET /user': {
    handle({ world, caller }) {
      if (caller.kind !== 'person')
        throw new Refusal(403, 'Resource not accessible by integration');
      return ok(profileShape(world, caller.login));
    },
  },
  'GET /user/repos': { query: ['affiliation'], handle: listAffiliated },
  'GET /repos/{owner}/{repo}/contents/{path}': { auth: 'optional', handle: readFile },
  'GET /users/{username}': {
    handle: (call) => ok(profileShape(call.world, accountOf(call, call.params.username).login)),
  },
  'GET /users/{username}/repos': { handle: listOwned },
  'GET /orgs/{org}/repos': { handle: listOwned },
  'GET /repos/{owner}/{repo}': { handle: (call) => ok(shapeFor(call, repositoryOf(call))) },
  'GET /repos/{owner}/{repo}/collaborators/{username}/permission': {
    handle: collaboratorPermission,
  },
};
