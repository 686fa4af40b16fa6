import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { makeCommands, readMakefile, scriptsAmong } from '../../src/git/makefile.js';
import { readProject } from '../../src/git/project.js';
import { ANY_STYLE } from '../../src/text/commit-style.js';
import { tempDirectory } from '../support/temp.js';
import { makeRepository } from './repository.js';

async function projectOf(files, links = {}) {
  const { git, path, commit } = await makeRepository(files);
  for (const [name, target] of Object.entries<string>(links)) symlinkSync(target, join(path, name));
  return readProject(git, await commit({}));
}

describe('a project', () => {
  test('may say nothing of how to work in it', async () => {
    expect(await projectOf({ 'a.txt': 'one' })).toEqual({
      conventions: [],
      style: ANY_STYLE,
      usesLfs: false,
    });
  });

  test.each(['CLAUDE.md', 'Claude.md', '.claude/CLAUDE.md', 'AGENTS.md'])(
    'has its conventions in %s',
    async (path) => {
      const { conventions } = await projectOf({ [path]: 'Use tabs.' });
      expect(conventions).toEqual([{ path, text: 'Use tabs.' }]);
    },
  );

  test('imports files once each, relative to the importer, and not from code', async () => {
    const { conventions } = await projectOf({
      'Claude.md': 'See @docs/go.md. Ask @maintainer, not ` @quoted.md`.\n@../outside.md',
      'docs/go.md': '@./style.md\n@../Claude.md',
      'docs/style.md': 'Use tabs.',
      'quoted.md': 'Not this.',
    });
    expect(conventions.map(({ path }) => path)).toEqual([
      'Claude.md',
      'docs/go.md',
      'docs/style.md',
    ]);
  });

  test("has its links followed within the commit, and never to the host's files", async () => {
    const outside = join(tempDirectory(), 'private');
    writeFileSync(outside, 'Not for the prompt.');
    const links = { 'CLAUDE.md': 'rules.md', 'pull_request_template.md': outside };
    expect(await projectOf({ 'rules.md': 'Use tabs.' }, links)).toEqual({
      conventions: [{ path: 'CLAUDE.md', text: 'Use tabs.' }],
      style: ANY_STYLE,
      usesLfs: false,
    });
  });

  test('has long conventions and a long template cut to a bound, not dropped', async () => {
    const long = 'word '.repeat(400_000);
    const project = await projectOf({ 'CLAUDE.md': long, 'pull_request_template.md': long });
    expect(project.conventions[0].text).toHaveLength(200_000);
    expect(project.template).toHaveLength(200_000);
  });

  test.each([
    '.github/pull_request_template.md',
    'PULL_REQUEST_TEMPLATE.md',
    'docs/Pull_Request_Template.txt',
    '.github/PULL_REQUEST_TEMPLATE/change.md',
  ])('has its template in %s', async (path) => {
    expect((await projectOf({ [path]: '## Why' })).template).toBe('## Why');
  });
});

test.each([
  ['include mk/test.mk', ['make test']],
  ['-include absent.mk \\\n  ./mk/test.mk # the tests', ['make test']],
  ['include $(wildcard mk/*.mk)', ['make lint', 'make test']],
  ['DIR := $(CURDIR)/mk\ninclude ${DIR}/test.mk', ['make test']],
  ['include $(addprefix mk/, lint.mk)', ['make lint']],
  ['ROOT := $(realpath $(CURDIR))\ninclude $(ROOT)/mk/test.mk', ['make test']],
  ['MK := $(dir $(lastword $(MAKEFILE_LIST)))mk # helpers\ninclude $(MK)/test.mk', ['make test']],
  ['MK = mk/lint.mk\nMK += mk/test.mk\ninclude $(MK)', ['make lint', 'make test']],
  ['include $(shell git rev-parse --show-toplevel)/mk/test.mk', ['make test']],
  ['T = lint\n$(T):\ndefine HELP\ntest: runs them\nendef', ['make lint']],
  ['include mk/more/all.inc', ['make lint']],
  ['include Makefile\n# include mk/test.mk', []],
])('the Makefile %j includes %j', (Makefile, commands) => {
  const files = {
    Makefile,
    'mk/test.mk': 'test:\n',
    'mk/lint.mk': 'lint:\n',
    'mk/more/all.inc': 'include $(dir $(lastword $(MAKEFILE_LIST)))../lint.mk\n',
  };
  const read = async (path) => files[path];
  const makefile = readMakefile('Makefile', { read, all: async () => Object.keys(files) });
  return expect(makefile.then((text) => makeCommands({ makefile: text }))).resolves.toEqual(
    commands,
  );
});

test.each([
  ['test: build\n\tgo test\nlint:\n', ['make lint', 'make test']],
  ['lint test:\r\n', ['make lint', 'make test']],
  ['test:: unit\n', ['make test']],
  ['.PHONY: lint\ntest := 1\nlint ::= 2\n# test:\nunit-test:\n\ttest: x\n', []],
])('the Makefile %j is verified with %j', (makefile, commands) => {
  expect(makeCommands({ conventions: [], makefile })).toEqual(commands);
});

test.each([
  ['make test', 'rules/go.mk', true],
  ['make test', 'hack/lint.sh', true],
  ['make test', 'script/test', true],
  ['make test', 'cmd/main.go', false],
  ['npm test', 'package.json', true],
  ['npm test', 'Makefile', false],
  ['./check.sh --all', 'check.sh', true],
])('whether `%s` runs %s is %s', (command, path, runs) => {
  const makefile = 'test: cmd/main.go\n\thack/lint.sh\n\t./script/test\n';
  expect(scriptsAmong([path], [command], { conventions: [], makefile })).toEqual(
    runs ? [path] : [],
  );
});
