import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { repositoryOf } from '../../src/cli/adopt/remotes.js';
import { BRANCH, cloneOf, handedOff } from './desk.js';

test('every style of address gives the same repository', () => {
  const hosts = ['https://h.example/', 'https://me:pw@h.example:8443/', 'ssh://git@h.example:22/'];
  const start = fc.constantFrom(...hosts, 'git://h.example/', 'git@h.example:', 'work:', 'work:/');
  const name = fc.stringMatching(/^[A-Za-z][\w-]{0,8}\/[\w-]{1,8}(\.js)?$/);
  const end = fc.constantFrom('', '/', '.git', '.git/');
  fc.assert(
    fc.property(start, name, end, (...parts) => {
      expect(repositoryOf(parts.join(''))).toBe(parts[1].toLowerCase());
    }),
    { seed: 1 },
  );
});

test.each(['/srv/acme/widgets.git', '../acme/widgets', 'C:/acme/widgets', 'file:///acme/widgets'])(
  'the path %s names no repository',
  (path) => expect(repositoryOf(path)).toBeUndefined(),
);

test('the push and the link go to the fork if there is one, unless a flag says otherwise', async () => {
  const { stage, clone } = await handedOff();
  const target = ({ push, link }) => [push, link.pathname.split('/compare/')[1]];
  const direct = await cloneOf(stage);
  const own = [`main...${BRANCH}`];
  const forked = [`main...maintainer:${BRANCH}`];
  const pushTo = (remote) => `git push ${remote} ${BRANCH}`;

  expect(target(await clone.adopt('1 --yes'))).toEqual([pushTo('origin'), ...forked]);
  expect(target(await clone.adopt('1 --push-remote upstream'))).toEqual([
    pushTo('upstream'),
    ...own,
  ]);
  expect(target(await direct.adopt('1 --yes'))).toEqual([pushTo('origin'), ...own]);
  await direct.sh('git remote add mine hub:maintainer/widgets');
  expect(target(await direct.adopt('1'))).toEqual([pushTo('mine'), ...forked]);
  await expect(direct.adopt('--remote nope')).rejects.toThrow('no remote called nope');
  await expect(direct.adopt('7')).rejects.toThrow('Nothing is waiting for #7');
});

test('a fork’s old copy of the notes is not taken for the project’s', async () => {
  const { stage, clone, fork, issue } = await handedOff();
  fork.push('maintainer', 'ai/notes/issue-1', stage.repo.tip('ai/notes/issue-1'));
  issue.close('maintainer');
  await stage.poll(2);
  expect((await clone.adopt()).said).toContain('Nothing is waiting on upstream');
  await clone.sh('git remote remove upstream');
  await expect(clone.adopt()).rejects.toThrow('belong to acme/widgets');
});

test('a remote that cannot be reached is not taken for one with nothing waiting', async () => {
  const { clone } = await handedOff();
  await clone.sh('git remote set-url upstream hub:acme/gone');
  await expect(clone.adopt()).rejects.toThrow('Cannot fetch upstream');
});
