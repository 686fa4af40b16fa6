import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { project, write } from '../../refine/project.js';
import { stubClaude } from '../../support/stub-claude.js';
import { eventsIn, oompa } from './terminal.js';

const clone = (flags = '') => `git clone -q ${flags} "file://$PWD/project" mine; cd mine`;
const PARTIAL = 'git -C project config uploadpack.allowFilter true';
const NEW_HASH = `cd project; rm -rf .git; git init -q --object-format=sha256
git add .; git commit -qm Start`;

/** Each script starts beside `project`, and ends where the person stands. */
const PLACES: [string, string, { verify?: string; agent?: string }?][] = [
  ['a shallow clone', clone('--depth 1'), { verify: 'git log' }],
  ['a linked worktree', 'git -C project worktree add -q ../mine; cd mine'],
  ["a bare clone's worktree", `${clone('--bare')}; git worktree add -q ../tree; cd ../tree`],
  ['a clone that borrows its objects', 'git clone -q --shared project mine; cd mine'],
  ['a path with spaces', 'mv project "my own project"; cd "my own project"'],
  ['a SHA-256 repository', NEW_HASH],
  [
    'a partial clone',
    `${PARTIAL}; ${clone('--filter=blob:none')}`,
    { agent: 'git show HEAD~:readme.txt', verify: 'git log -p' },
  ],
  ['a partial clone without trees', `${PARTIAL}; ${clone('--filter=tree:0')}`],
  [
    'a sparse partial clone',
    `${PARTIAL}; ${clone('--filter=blob:none --sparse')}`,
    { verify: 'test ! -e lib' },
  ],
  [
    'a full worktree of a sparse clone',
    `${clone('--sparse')}; git worktree add -q ../tree; cd ../tree; git sparse-checkout disable`,
    { verify: 'test -e lib' },
  ],
  [
    'a submodule',
    `git init -q outer; cd outer
    git -c protocol.file.allow=always submodule -q add "$PWD/../project" mine; cd mine`,
  ],
  [
    'a repository that alone knows who the person is',
    'cd project; cat "$HOME/.gitconfig" >> .git/config; rm "$HOME/.gitconfig"',
  ],
  [
    "a repository that tracks Claude's local settings",
    'cd project; mkdir .claude; echo {} > .claude/settings.local.json; git add .; git commit -qm Add',
  ],
  [
    'a repository with an exclude file',
    'cd project; echo scratch >> .git/info/exclude',
    { agent: 'touch scratch' },
  ],
];

test.each(PLACES.map(([name, script, more = {}]) => ({ name, script, ...more })))(
  "in $name, the winner is the person's own commit, and their checkout is untouched",
  async ({ script, agent = 'true', verify = 'true' }) => {
    const { root, env, ...origin } = project({ 'readme.txt': 'old\n', 'lib/code.txt': 'code\n' });
    write(origin.path, { 'readme.txt': 'hello\n' });
    origin.git('commit', '-am', 'Say hello');
    const sh = (line: string, cwd = root) =>
      execFileSync('sh', ['-ec', line], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
    const path = sh(`${script}; pwd`);
    const bin = await stubClaude(join(root, 'tmp'), {
      shell: `${agent} > /dev/null && echo line >> work.txt`,
      answer: { subject: 'Add the greeting', body: '' },
      cases: [{ when: 'You are judging', answer: { worse: 'A', reason: 'It comes first.' } }],
    });

    const { code, stdout, stderr } = await oompa({ path, env }, [
      ...['evolve', 'Greet people', '-n', '1', '--json', '--claude-bin', bin],
      ...['--setup', 'touch installed', '--verify', `test -e work.txt && ${verify}`],
    ]);

    expect({ code, stderr, said: code ? stdout.slice(-900) : '' }).toEqual({
      code: 0,
      stderr: '',
      said: '',
    });
    const { winner, rounds } = eventsIn(stdout).at(-1).outcome;
    expect(rounds[1].matches).toHaveLength(1);
    expect(sh('git status --porcelain; git fsck --no-dangling', path)).toBe('');
    expect(sh(`git log --format=%an --name-only ..${winner.branch}`, path)).toBe(
      'developer\n\nwork.txt',
    );
  },
);
