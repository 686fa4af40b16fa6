import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readRepositorySettings } from '../../src/config/repository.js';
import { TASKS } from '../../src/tasks/index.js';

const HOST = { publish: 'pull-request', issueBudget: 20, personalToken: false };
const DEFAULTS = {
  instructions: '',
  setup: [],
  verify: undefined,
  switchedOn: [],
  watches: [],
  evolve: { rounds: 0, challengers: 1 },
  publish: 'pull-request',
  signOff: false,
  ciSecrets: [],
  network: [],
  bots: [],
  issueBudget: 20,
};

const read = (own, organisation?, host = {}) =>
  readRepositorySettings({ own, organisation }, { ...HOST, ...host }, TASKS);

test.each([undefined, '', '# nothing yet\n', 'verify:\n#  - make test\n'])(
  'the file %j gives the defaults',
  (text) => {
    expect(read(text)).toEqual({ settings: DEFAULTS });
  },
);

test('every key is read, however people write it', () => {
  const text = [
    '\ufeffinstructions: |',
    '  Be brief.',
    'setup: npm ci',
    'verify: []',
    'fix-ci: yes',
    'resolve-conflicts: True',
    'evolve: { rounds: "2", challengers: 3 }',
    'publish: Handoff',
    'sign-off: on',
    'issue-budget: $7.50',
    'ci-secrets: [CODECOV_TOKEN, contents: write]',
    'network: Registry.example.com, *.example.org',
    'bots: "@CI-Robot"',
  ].join('\r\n');
  expect(read(text).settings).toEqual({
    instructions: 'Be brief.',
    setup: ['npm ci'],
    verify: [],
    switchedOn: ['resolve-conflicts', 'fix-ci'],
    watches: ['conflicts', 'checks'],
    evolve: { rounds: 2, challengers: 3 },
    publish: 'handoff',
    signOff: true,
    ciSecrets: ['CODECOV_TOKEN', 'contents: write'],
    network: ['registry.example.com', '*.example.org'],
    bots: ['ci-robot'],
    issueBudget: 7.5,
  });
});

test("a repository with no file takes its owner's, and one with a file ignores it", () => {
  expect(read(undefined, 'fix-ci: true').settings.switchedOn).toEqual(['fix-ci']);
  expect(read('', 'fix-ci: true').settings.switchedOn).toEqual([]);
  expect(read('', 'wrong: [').settings).toEqual(DEFAULTS);
});

test("_extends merges a repository's file over its owner's", () => {
  const organisation =
    'publish: handoff\nverify: [make all]\nevolve: { rounds: 1, challengers: 4 }';
  const own = '_extends: .github\nverify: [make test]\nevolve: { rounds: 2 }';
  expect(read(own, organisation).settings).toEqual({
    ...DEFAULTS,
    publish: 'handoff',
    verify: ['make test'],
    evolve: { rounds: 2, challengers: 4 },
  });
});

test("a repository cannot raise the host's cap or undo its handoff", () => {
  const { settings } = read('issue-budget: 500\npublish: pull-request', undefined, {
    publish: 'handoff',
  });
  expect(settings).toMatchObject({ issueBudget: 20, publish: 'handoff' });
});

test('sign-off is refused with a personal token, in the file that asks for it', () => {
  expect(read(undefined, '\nsign-off: true', { personalToken: true }).problem).toMatch(
    /owner's .github repository, line 2: sign-off needs a GitHub App/,
  );
});

test.each([
  ['setup: []\nfix_ci: true', 'line 2: unknown key "fix_ci". Did you mean fix-ci?'],
  ['publsh: handoff', 'line 1: unknown key "publsh". Did you mean publish?'],
  ['evolve:\n  round: 2', 'line 2: unknown key "round". Did you mean rounds?'],
  ['colour: blue', 'line 1: unknown key "colour". The keys are'],
  ['evolve:\n  rounds: 1000', 'line 2: evolve.rounds must be a whole number from 0 to 10'],
  ['verify:\n  - make\n  - echo a: b', 'line 3: each item of verify must be a command'],
  ['verify:\n  - ! grep TODO main.go', 'line 2: put quotes around a value that starts with !'],
  ['verify:\n\t- make', 'line 2: not valid YAML. Tabs'],
  ['fix-ci: true\nfix-ci: false', 'line 2: not valid YAML. Map keys must be unique'],
  ['fix-ci: true\rpublish:', 'line 2: publish must be pull-request or handoff'],
  ['fix-ci: maybe', 'line 1: fix-ci must be true or false'],
  ['issue-budget: -1', 'line 1: issue-budget must be more than 0'],
  ['_extends: other/settings', 'line 1: _extends must be .github'],
  ['_extends: .github', 'line 1: found no .github/oompa.yml in the owner'],
  ['- make', 'line 1: the file must be'],
])('the file %j is a problem that names the line', (text, problem) => {
  expect(read(text).problem).toContain(`.github/oompa.yml, ${problem}`);
});

test('a file past the size limit is refused', () => {
  expect(read('#'.repeat(70_000)).problem).toContain('limit of 64 KiB');
});

test('no text makes it throw or exceed the cap', () => {
  const piece = fc.constantFrom(
    'verify',
    'evolve',
    'issue-budget',
    '__proto__',
    ': ',
    '\n',
    '  ',
    '- ',
    '[',
    '{',
    ']',
    '&a ',
    '*a',
    '99',
    '.inf',
    '"',
    '---',
    '? ',
    '!',
  );
  const holds = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
    const result = read(pieces.join(''));
    if ('problem' in result) expect(result.problem).toContain('.github/oompa.yml');
    else expect(result.settings.issueBudget).toBeLessThanOrEqual(20);
  });
  fc.assert(holds, { seed: 1, numRuns: 500 });
});

test('the file for openperouter hands off, and verifies with Go alone', () => {
  const { settings } = read(readFileSync('docs/openperouter.yml', 'utf8'));
  expect(settings.publish).toBe('handoff');
  for (const command of settings.verify) expect(command).toMatch(/^(cd \S+ && )?go /);
});

test.each(['verify: none', 'setup: [None]', 'verify: off', 'verify: "skip"'])(
  '`%s` is not run as a command',
  (text) => {
    expect(read(text).problem).toMatch(/line 1: .*(verify|setup) .*write \[]/);
  },
);
