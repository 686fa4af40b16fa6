import { Refusal } from './http.js';
import type { Repository } from './repository.js';
import { sameName, type Installation, type Permissions, type Role } from './world.js';

export type Caller = { login: string } & (
  | { kind: 'anonymous' | 'rejected' | 'app' }
  | { kind: 'person'; workflows: boolean; fineGrained?: boolean }
  | {
      kind: 'installation';
      installation: Installation;
      permissions: Permissions;
      repositories?: Repository[];
      expiresAt: number;
    }
);

const roles: Role[] = ['none', 'read', 'triage', 'write', 'maintain', 'admin'];

export const hasRole = (repository: Repository, login: string, least: Role) =>
  roles.indexOf(repository.roleOf(login)) >= roles.indexOf(least);

export const grants = (permissions: Permissions, name: string, level: string) =>
  permissions[name] === 'write' || permissions[name] === level;

/** Stricter than GitHub, where an installation can also read other public repositories. */
export function canSee(caller: Caller, repository: Repository) {
  if (caller.kind === 'person') return hasRole(repository, caller.login, 'read');
  return (
    caller.kind === 'installation' &&
    repository.installed &&
    sameName(repository.owner, caller.installation.owner) &&
    (caller.repositories?.includes(repository) ?? true)
  );
}

/** An App needs the permission, such as `issues:write`; a person needs the role. */
export function may(
  caller: Caller,
  repository: Repository,
  permission: string,
  role: Role = 'read',
) {
  if (!canSee(caller, repository)) return false;
  // A fine-grained token cannot be given the permission for checks.
  const isFineGrained = caller.kind === 'person' && caller.fineGrained;
  if (isFineGrained && repository.private && permission === 'checks:read') return false;
  if (caller.kind !== 'installation') return hasRole(repository, caller.login, role);
  const [name, level] = permission.split(':');
  const held = [caller.permissions, caller.installation.permissions];
  return name === 'metadata' || held.every((permissions) => grants(permissions, name, level));
}

export function demand(caller: Caller, repository: Repository, permission: string, role?: Role) {
  if (!may(caller, repository, permission, role)) {
    const holder = caller.kind === 'person' ? 'personal access token' : 'integration';
    throw new Refusal(403, `Resource not accessible by ${holder}`);
  }
  if (repository.archived && permission.endsWith(':write')) {
    throw new Refusal(403, 'Repository was archived so is read-only.');
  }
}

/** Refuses anyone without a live installation token or personal token. */
export function demandToken(caller: Caller) {
  if (caller.kind === 'anonymous') throw new Refusal(401, 'Requires authentication');
  if (caller.kind === 'rejected' || caller.kind === 'app')
    throw new Refusal(401, 'Bad credentials');
  if (caller.kind === 'installation' && caller.installation.suspended) {
    throw new Refusal(403, 'This installation has been suspended');
  }
}
