import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import type { Change } from '../../src/workflows/change.js';
import { allowingLine, exposuresOf, unallowedMeetings } from '../../src/workflows/exposures.js';
import { passes } from '../../src/workflows/filters.js';

const CI = '.github/workflows/ci.yml';
const CALLED = '.github/workflows/called.yml';
const checkout = (inputs?: object) => ({ uses: 'actions/checkout@v4', with: inputs });
const using = (secret: string) => ({ run: 'make', env: { KEY: `\${{ ${secret} }}` } });
const HEAD = { ref: '${{ github.event.pull_request.head.sha }}' };

/** By default, one job that checks the code out and runs it with `KEY`. */
function workflow(on: unknown, job: object = {}, top: object = {}) {
  const steps = 'uses' in job ? undefined : [checkout(), using('secrets.KEY')];
  return stringify({ on, jobs: { test: { 'runs-on': 'ubuntu-latest', steps, ...job } }, ...top });
}

function changeWith(files: string | Record<string, string>, more: Partial<Change> = {}): Change {
  const all = typeof files === 'string' ? { [CI]: files } : files;
  return {
    repository: { fullName: 'acme/widgets', isFork: false, defaultBranch: 'main' },
    ...{ actor: 'oompa[bot]', branch: 'ai/issue-1', isNewBranch: true },
    ...{ pull: { base: 'main', isOurs: true }, paths: [], isFinished: false },
    workflows: { trunk: all, base: all, forked: all, head: all },
    ...more,
  };
}

const policy = (allowed: string[] = []) => ({
  allowed,
  isGuarded: async (name: string) => name === 'reviewed',
});

async function asked(files: Parameters<typeof changeWith>[0], more?: Partial<Change>, allowed?) {
  const exposures = await exposuresOf(changeWith(files, more), policy(allowed));
  return [...new Set(exposures.flatMap(({ grants }) => grants))];
}

describe('triggers', () => {
  test.each([
    ['push', true],
    [['pull_request', 'schedule'], true],
    [{ push: null }, true],
    [{ push: { branches: null } }, true],
    [{ push: { branches: 'ai/**' } }, true],
    [{ push: { branches: ['**', '!dependabot/**'] } }, true],
    [{ push: { 'branches-ignore': ['gh-pages'], tags: ['v*'] } }, true],
    [{ pull_request: { branches: ['main'] } }, true],
    [{ pull_request: { types: ['labeled'] } }, true],
    [{ pull_request: { paths: ['src/**'] } }, true],
    [{ pull_request: { 'paths-ignore': ['**.md'] } }, true],
    ['create', true],
    ['pull_request_review', true],
    [{ push: { branches: ['main', 'release-*'] } }, false],
    [{ push: { branches: ['*'] } }, false],
    [{ push: { branches: ['**', '!ai/**'] } }, false],
    [{ push: { 'branches-ignore': ['ai/**'] } }, false],
    [{ push: { tags: ['**'] } }, false],
    [{ pull_request: { branches: ['release-*'] } }, false],
    [{ pull_request: { types: ['closed'] } }, false],
    [{ pull_request: { paths: [CI] } }, false],
    [['release', 'workflow_dispatch', 'workflow_call', 'merge_group', 'issues'], false],
  ])('%j counts: %s', async (on, counts) => {
    expect(await asked(workflow(on))).toEqual(counts ? ['KEY'] : []);
  });

  test.each([
    [{ paths: ['src/**'] }, ['docs/a.md'], false],
    [{ paths: ['src/**'] }, ['docs/a.md', 'src/a.c'], true],
    [{ 'paths-ignore': ['**.md'] }, ['docs/a.md'], false],
    [{ paths: [CI] }, [CI], true],
  ])('at the push, %j with %j counts: %s', async (filter, paths, counts) => {
    const found = await asked(workflow({ push: filter }), { paths, isFinished: true });
    expect(found).toEqual(counts ? ['KEY'] : []);
  });

  test('a handoff pushes a branch, and opens no pull request', async () => {
    expect(await asked(workflow('push'), { pull: undefined })).toEqual(['KEY']);
    expect(await asked(workflow('pull_request'), { pull: undefined })).toEqual([]);
  });
});

describe("a job's if", () => {
  test.each([
    false,
    "github.ref == 'refs/heads/main'",
    "${{ github.event_name == 'release' }}",
    "startsWith(github.ref, 'refs/tags/') && vars.DEPLOY",
    "vars.DEPLOY && (github.ref_name == 'main' || github.ref_type == 'tag')",
    "always() && GITHUB.Repository == 'other/widgets'",
    "!startsWith(github.head_ref || github.ref_name, 'ai/')",
    "github.event.pull_request.user.login == 'dependabot[bot]'",
    "github.actor != 'oompa[bot]'",
    "github.actor == 'dependabot[bot]'",
    'github.event.pull_request.merged',
    'github.event.pull_request.head.repo.fork',
    "github.ref == format('refs/heads/{0}', github.event.repository.default_branch)",
    'contains(fromJSON(\'["main", "next"]\'), github.ref_name)',
    'inputs.deploy',
  ])('%s excludes it', async (condition) => {
    expect(await asked(workflow(['push', 'pull_request'], { if: condition }))).toEqual([]);
  });

  test.each([
    "github.ref == 'refs/heads/main' || vars.DEPLOY",
    "github.event_name == 'push'",
    'github.event.pull_request.head.repo.full_name == github.repository',
    "contains(github.event.pull_request.labels.*.name, 'preview')",
    "needs.changes.outputs.code == 'true'",
    "contains(toJSON(github.event), 'x')",
    '!cancelled()',
    'not an ( expression',
    // Text around an expression makes a string, and any string is true.
    "${{ github.ref == 'refs/heads/main' }} && ${{ false }}",
    "${{ github.ref == 'refs/heads/main' }}\n",
  ])('%j does not', async (condition) => {
    expect(await asked(workflow(['push', 'pull_request'], { if: condition }))).toEqual(['KEY']);
  });

  test('may be folded over several lines', async () => {
    const folded = ">-\n      ${{ github.ref ==\n      'refs/heads/main' }}";
    expect(await asked(workflow('push', { if: 'HERE' }).replace('HERE', folded))).toEqual([]);
  });

  test.each([
    [undefined, []],
    ['always()', ['KEY']],
  ])('of %s, after a job that is skipped, asks for %j', async (condition, wanted) => {
    const steps = [checkout(), using('secrets.KEY')];
    const jobs = { c: { needs: ['b'], if: condition, steps }, b: { needs: 'a' }, a: { if: false } };
    expect(await asked(workflow('push', {}, { jobs }))).toEqual(wanted);
  });
});

describe('checking out', () => {
  test.each([
    ['pull_request', { run: 'echo hello' }, false],
    ['pull_request', checkout({ ref: 'main' }), false],
    ['pull_request', checkout({ ref: '${{ github.event.pull_request.base.sha }}' }), false],
    ['pull_request', checkout({ repository: 'acme/tools' }), false],
    ['pull_request', { ...checkout(), if: "github.event_name == 'push'" }, false],
    ['pull_request', checkout({ ref: '${{ github.head_ref }}' }), true],
    ['push', checkout(HEAD), true],
    ['push', { run: 'git clone "$URL" . && make' }, true],
    ['push', { uses: 'docker/build-push-action@v6' }, true],
    ['push', { uses: './.github/actions/build' }, true],
    ['pull_request_target', checkout(), false],
    ['pull_request_target', { run: 'git fetch origin main' }, false],
    ['pull_request_target', checkout(HEAD), true],
    ['pull_request_target', checkout({ ref: 'refs/pull/${{ github.event.number }}/merge' }), true],
    ['pull_request_target', checkout({ ref: '${{ steps.find.outputs.sha }}' }), true],
    ['pull_request_target', { run: 'gh pr checkout "$NUMBER"' }, true],
    ['pull_request_target', { run: 'git fetch origin pull/$NUMBER/head' }, true],
    ['issue_comment', { run: 'gh pr checkout "$NUMBER"' }, true],
  ])('on %s, %j counts: %s', async (on, step, counts) => {
    const found = await asked(workflow(on, { steps: [step, using('secrets.KEY')] }));
    expect(found).toEqual(counts ? ['KEY'] : []);
  });

  test('when a person applies a certain label does not count', async () => {
    const job = { if: "github.event.label.name == 'safe to test'" };
    expect(await asked(workflow({ pull_request: { types: ['labeled'] } }, job))).toEqual([]);
  });

  test("on a person's typed command does not count", async () => {
    const job = { if: "startsWith(github.event.comment.body, '/deploy')" };
    expect(await asked(workflow('pull_request_review_comment', job))).toEqual([]);
  });

  test.each([
    ['pull_request', '${{ github.event.workflow_run.head_sha }}', ['KEY']],
    ['pull_request', undefined, []],
    ['release', '${{ github.event.workflow_run.head_sha }}', []],
  ])('after a run on %s, of %s, asks for %j', async (on, ref, wanted) => {
    const steps = [checkout({ ref }), using('secrets.KEY')];
    const files = {
      [CI]: workflow(on, { steps: [checkout()] }, { name: 'Tests' }),
      [CALLED]: workflow({ workflow_run: { workflows: ['Tests'] } }, { steps }),
    };
    expect(await asked(files)).toEqual(wanted);
  });
});

describe('what a job is given', () => {
  const running = (...steps: object[]) => ({ steps: [checkout(), ...steps] });

  test.each([
    [running(using('secrets.GITHUB_TOKEN')), {}, []],
    [running({ run: 'echo secrets.KEY ${{ steps.secrets.outputs.a }}' }), {}, []],
    [running(using("SECRETS['npm_token']")), {}, ['NPM_TOKEN']],
    [running({ run: 'a ${{ secrets.A }}\nb ${{ secrets.B || 1 }}\n' }), {}, ['A', 'B']],
    [running(using('toJSON(secrets)')), {}, ['secrets: inherit']],
    [running(using('secrets[matrix.name]')), {}, ['secrets: inherit']],
    [running(using('aNewFunction(secrets.KEY)')), {}, ['KEY']],
    [running({ ...using('secrets.KEY'), if: false }), {}, ['KEY']],
    [{ ...running(), 'a-new-key': '${{ secrets.KEY }}' }, {}, ['KEY']],
    [running(), { env: { KEY: '${{ secrets.KEY }}' } }, ['KEY']],
    [running(), { permissions: 'read-all' }, []],
    [running(), { permissions: 'write-all' }, ['permissions: write-all']],
    [running(), { permissions: { 'security-events': 'write', contents: 'read' } }, []],
    [running(), { permissions: { 'id-token': 'write' } }, ['id-token: write']],
    [{ ...running(), permissions: {} }, { permissions: { contents: 'write' } }, []],
    [{ environment: 'reviewed' }, {}, []],
    [{ environment: { name: "${{ github.ref_type && 'reviewed' }}" } }, {}, []],
    [{ environment: 'open' }, {}, ['KEY']],
    [{ environment: '${{ vars.WHERE }}' }, {}, ['KEY']],
  ])('%j in %j asks for %j', async (job, top, wanted) => {
    expect(await asked(workflow('push', job, top))).toEqual(wanted);
  });

  test.each([
    [['key', 'Contents:write'], []],
    [['secrets.KEY', 'write-all'], []],
    [['secrets: inherit'], ['contents: write']],
    [
      ['KEY_2', 'contents', 'issues: write'],
      ['KEY', 'contents: write'],
    ],
  ])('with %j allowed, %j is left', async (allowed, left) => {
    const text = workflow('push', { permissions: { contents: 'write' } });
    expect(await asked(text, {}, allowed)).toEqual(left);
  });

  test('the line that is offered keeps what is allowed, and reads back as it was meant', () => {
    const grants = ['KEY', 'TRUE', '1E3', 'contents: write'];
    expect(parse(allowingLine([{ grants }], ['OLD']))).toEqual({
      'ci-secrets': ['OLD', ...grants],
    });
  });
});

describe('a reusable workflow', () => {
  const local = `./${CALLED}`;
  const remote = 'acme/tools/.github/workflows/test.yml@v1';
  const on = { workflow_call: { inputs: { deploy: { type: 'boolean' } } } };
  const plain = { steps: [checkout()] };

  test.each([
    [{ uses: local }, {}, []],
    [{ uses: local, secrets: 'inherit' }, {}, ['KEY']],
    [{ uses: local, secrets: 'inherit' }, plain, ['secrets: inherit']],
    [{ uses: local, secrets: 'inherit' }, { steps: [using('secrets.KEY')] }, []],
    [{ uses: local, secrets: { key: '${{ secrets.A }}', other: '${{ secrets.B }}' } }, {}, ['A']],
    [{ uses: local, secrets: 'inherit' }, { if: 'inputs.deploy' }, []],
    [{ uses: local, secrets: 'inherit', with: { deploy: true } }, { if: 'inputs.deploy' }, ['KEY']],
    [{ uses: local, secrets: 'inherit', if: false }, {}, []],
    [{ uses: local }, { environment: 'open' }, ['KEY']],
    [{ uses: local, permissions: { contents: 'write' } }, plain, ['contents: write']],
    [{ uses: local, permissions: { contents: 'write' } }, { ...plain, permissions: {} }, []],
    [
      { uses: local, secrets: 'inherit' },
      { uses: local, secrets: 'inherit' },
      ['secrets: inherit'],
    ],
    [{ uses: remote }, {}, []],
    [{ uses: remote, secrets: 'inherit' }, {}, ['secrets: inherit']],
    [{ uses: remote, secrets: { token: '${{ secrets.A }}' } }, {}, ['A']],
  ])('called as %j, with %j, asks for %j', async (call, job, wanted) => {
    const files = { [CI]: workflow('pull_request', call), [CALLED]: workflow(on, job) };
    expect(await asked(files)).toEqual(wanted);
  });
});

describe('where the branch and its base differ', () => {
  const safe = (on) => workflow(on, { steps: [checkout()] });
  const limited = (on) => workflow(on, { steps: [checkout()] }, { permissions: {} });
  const noCheckout = (on, run = 'greet') =>
    workflow(on, { steps: [{ ...using('secrets.KEY'), run }] });

  test.each([
    ['the base has gained a secret', 'pull_request', safe, safe, workflow, ['KEY']],
    ['which a push does not read', 'push', safe, safe, workflow, []],
    ['the base has been corrected', 'pull_request', workflow, workflow, safe, []],
    ['but a push reads the old copy', 'push', workflow, workflow, safe, ['KEY']],
    ['the branch adds a secret', 'pull_request', safe, workflow, safe, ['KEY']],
    ['or a job of its own with no checkout', 'push', safe, noCheckout, safe, ['KEY']],
    ['or rewrites one', 'push', noCheckout, (on) => noCheckout(on, 'env'), noCheckout, ['KEY']],
    ['or only a comment', 'push', noCheckout, (on) => `# So\n${noCheckout(on)}`, noCheckout, []],
    ['or drops `permissions`', 'push', limited, safe, limited, ['contents: write']],
  ])('%s', async (_, on, forked, head, base, wanted) => {
    const [atFork, atHead, atBase] = [forked, head, base].map((make) => ({ [CI]: make(on) }));
    const workflows = { forked: atFork, head: atHead, base: atBase, trunk: atBase };
    expect(await asked({}, { workflows })).toEqual(wanted);
  });
});

describe('odd files', () => {
  const bomb = Array.from(
    { length: 12 },
    (_, at) => `a${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`)}]`,
  );

  test.each([
    ['YAML that is wrong', `${workflow('push')}\n\tbroken: [`],
    ['a key that comes twice', `jobs: {}\n${workflow('push')}`],
    ['aliases that expand without end', `a0: &a0 x\n${bomb.join('\n')}\n${workflow('push')}`],
    [
      'an escape in a long string',
      workflow('push').replace(
        '${{ secrets.KEY }}',
        '"${{ \\x73ecrets.KEY }}\n            secrets"',
      ),
    ],
    [
      'an alias',
      `x: &it \${{ secrets.KEY }}\n${workflow('push').replace('${{ secrets.KEY }}', '*it')}`,
    ],
  ])('%s hides no secret', async (_, text) => {
    expect(await asked(text)).toEqual(['KEY']);
  });

  test('no text makes it throw', async () => {
    const text = workflow({ push: { paths: ['a'] } }, { if: 'true', needs: [], permissions: {} });
    const damage = fc.tuple(fc.nat(text.length), fc.nat(20), fc.oneof(fc.string(), fc.json()));
    const survives = async ([at, length, put]) =>
      void (await asked(text.slice(0, at) + put + text.slice(at + length)));
    await fc.assert(fc.asyncProperty(damage, survives), { seed: 1, numRuns: 150 });
  });
});

test.each([
  ['push', {}, ['default-permissions']],
  ['push', { permissions: {}, 'runs-on': ['self-hosted', 'linux'] }, ['self-hosted']],
  ['push', { permissions: {}, 'runs-on': '${{ matrix.os }}' }, []],
  ['push', { permissions: {}, uses: 'acme/tools/.github/workflows/a.yml@v1' }, ['remote']],
  ['deployment_status', {}, ['indirect']],
])('on %s, %j leaves in doubt: %j', async (on, job, doubts) => {
  const meetings = await unallowedMeetings(changeWith(workflow(on, job)), policy());
  expect(meetings.flatMap((each) => each.doubts)).toEqual(doubts);
});

test.each([
  ['feature/*', 'feature/a', 'feature/a/b'],
  ['feature/**', 'feature/a/b', 'features/a'],
  ['**/docs/**', 'docs/a.md', 'mydocs/a.md'],
  ['docs/**/*.md', 'docs/a/b/c.md', 'docs/a.txt'],
  ['*.jsx?', 'page.js', 'page.jsxx'],
  ['v[12].[0-9]+', 'v1.10', 'v3.1'],
  ['a\\*', 'a*', 'ab'],
  ['*a'.repeat(50), 'a'.repeat(100), `${'a'.repeat(100)}b`],
])('the pattern %s takes %s, and not %s', (pattern, taken, left) => {
  expect([passes([pattern], taken), passes([pattern], left)]).toEqual([true, false]);
});

describe('less usual workflows', () => {
  const builds = {
    uses: 'docker/build-push-action@v6',
    with: { context: '{{defaultContext}}:app' },
  };

  test.each([
    ['pull_request_target', { run: 'git merge ${{ github.event.pull_request.head.sha }}' }, true],
    ['pull_request_target', { run: 'git reset --hard origin/${{ github.head_ref }}' }, true],
    ['pull_request_target', { run: 'git checkout ${{ steps.pr.outputs.ref }}' }, true],
    ['pull_request_target', { run: 'git checkout -b ${{ steps.pr.outputs.name }}' }, false],
    ['pull_request_target', { run: 'gh pr diff 1 | git apply' }, true],
    ['pull_request_target', { run: 'gh pr diff 1 --name-only' }, false],
    ['pull_request_target', checkout({ ref: '${{ env.TRUNK }}' }), false],
    ['pull_request', { run: 'pip install git+https://git.test/a@${{ github.sha }}' }, true],
    ['pull_request', builds, true],
    ['status', checkout({ ref: '${{ github.event.sha }}' }), true],
    ['check_suite', checkout(), false],
  ])('on %s, %j gets the code: %s', async (on, step, counts) => {
    const text = workflow(on, { steps: [step, using('secrets.KEY')] }, { env: { TRUNK: 'main' } });
    expect(await asked(text)).toEqual(counts ? ['KEY'] : []);
  });

  test.each([
    "startsWith(github.event.ref, 'refs/tags')",
    "github.event.ref == 'refs/heads/main'",
    "github.event.schedule == '0 0 * * *'",
  ])('`if: %s` keeps a job from a pull request', async (condition) => {
    expect(await asked(workflow(['push', 'pull_request'], { if: condition }))).toEqual([]);
  });

  test.each([
    ["contains(github.event.comment.body, '/test')", true],
    ["startsWith(github.event.comment.body, '/test')", false],
    [
      "contains(github.event.comment.body, '/test') && github.event.comment.author_association == 'MEMBER'",
      false,
    ],
  ])("whether Oompa's own reply can meet `if: %s` is %s", async (condition, counts) => {
    const steps = [{ run: 'gh pr checkout 1' }, using('secrets.KEY')];
    expect(await asked(workflow('issue_comment', { if: condition, steps }))).toEqual(
      counts ? ['KEY'] : [],
    );
  });
});
