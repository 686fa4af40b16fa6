import { hasRole } from './access.js';
import type { Label, Repository } from './repository.js';
import type { Installation, World } from './world.js';

const links = (base: string, names: string) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [`${name}_url`, `${base}/${name}`]));

export const apiUrl = ({ world, fullName }: Repository) => `${world.url}/repos/${fullName}`;

const ages = (world: World) => ({ created_at: world.createdAt, updated_at: world.createdAt });

export function userShape(world: World, name: string) {
  const account = world.account(name);
  const { id, login, type } = account.deleted ? world.account('ghost') : account;
  const url = `${world.url}/users/${encodeURIComponent(login)}`;
  return {
    ...links(url, 'avatar html events followers following gists organizations'),
    ...links(url, 'received_events repos starred subscriptions'),
    ...{ id, node_id: `U_${id}`, login, type, url, gravatar_id: '', site_admin: false },
  };
}

export const profileShape = (world: World, login: string) => ({
  ...userShape(world, login),
  ...ages(world),
  ...{ name: null, bio: null, blog: '', company: null, email: null, hireable: null },
  ...{ location: null, followers: 0, following: 0, public_gists: 0, public_repos: 0 },
});

export const appShape = (world: World, slug = world.app.slug) => ({
  ...ages(world),
  id: slug === world.app.slug ? world.app.id : world.account(`${slug}[bot]`).id,
  node_id: `A_${slug}`,
  slug,
  name: slug,
  client_id: world.app.clientId,
  owner: userShape(world, world.settings.appOwner ?? world.installations[0]?.owner ?? 'maintainer'),
  description: null,
  external_url: world.url,
  html_url: `${world.url}/apps/${slug}`,
  permissions: world.app.permissions,
  events: [],
});

export function installationShape(world: World, installation: Installation) {
  const { id, owner, permissions, suspended } = installation;
  const account = userShape(world, owner);
  return {
    ...ages(world),
    ...links(`${world.url}/app/installations/${id}`, 'access_tokens html repositories'),
    id,
    app_id: world.app.id,
    app_slug: world.app.slug,
    // The description wants an account to be a user and an enterprise at once.
    account: { ...account, ...ages(world), name: owner, slug: owner },
    target_id: account.id,
    target_type: account.type,
    repository_selection: 'selected',
    single_file_name: null,
    permissions,
    events: [],
    suspended_at: suspended ? world.createdAt : null,
    suspended_by: suspended ? account : null,
  };
}

const repositoryLinks = `archive assignees blobs branches collaborators comments commits compare
  contents contributors deployments downloads events forks git git_commits git_refs git_tags hooks
  issue_comment issue_events issues keys labels languages merges milestones notifications pulls
  releases ssh stargazers statuses subscribers subscription svn tags teams trees`;

/** With a `viewer`, it says what that person may do. */
export function repositoryShape(repository: Repository, viewer?: string) {
  const { world } = repository;
  const open = repository.numbered.filter((item) => item.exists && item.state === 'open').length;
  return {
    ...links(apiUrl(repository), repositoryLinks),
    ...ages(world),
    id: repository.id,
    node_id: repository.nodeId,
    name: repository.name,
    full_name: repository.fullName,
    owner: userShape(world, repository.owner),
    private: repository.private,
    visibility: repository.internal ? 'internal' : repository.private ? 'private' : 'public',
    fork: !!repository.parent,
    archived: repository.archived,
    default_branch: repository.defaultBranch,
    url: apiUrl(repository),
    html_url: repository.url,
    clone_url: repository.cloneUrl,
    pushed_at: world.createdAt,
    open_issues: open,
    open_issues_count: open,
    permissions: viewer && {
      admin: hasRole(repository, viewer, 'admin'),
      push: hasRole(repository, viewer, 'write'),
      pull: true,
    },
    ...{ disabled: false, has_issues: true, has_downloads: false, has_projects: false },
    ...{ has_wiki: false, has_pages: false, has_discussions: false },
    ...{ description: null, homepage: null, language: null, license: null, mirror_url: null },
    ...{ size: 0, forks: 0, forks_count: 0, stargazers_count: 0, watchers: 0, watchers_count: 0 },
    ...{ network_count: 0, subscribers_count: 0 },
  };
}

export const labelShape = (repository: Repository, label: Label) => ({
  ...label,
  node_id: `LA_${label.id}`,
  url: `${apiUrl(repository)}/labels/${encodeURIComponent(label.name)}`,
  default: false,
  archived_at: null,
  archived_by: null,
});

export function association(repository: Repository, login: string) {
  if (login === repository.owner) return 'OWNER';
  return hasRole(repository, login, 'triage') ? 'COLLABORATOR' : 'NONE';
}
