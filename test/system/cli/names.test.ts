import { expect, test } from '@jest/globals';
import { useGitHub } from '../../github/connect.js';
import { deploy } from '../../support/deployment.js';
import { startOompa } from '../../support/oompa.js';

async function outputOf(args, github, env) {
  const deployment = await deploy(github, { env: { OOMPA_ISOLATION: 'none', ...env } });
  const oompa = startOompa(args, deployment);
  const code = await oompa.exited;
  return { code, text: (oompa.stdout + oompa.stderr).replace(/\s+/g, ' ') };
}

test("an App's bare name in --trust stops the start, with the right spelling", async () => {
  const { github } = await useGitHub();
  github.addUser('coderabbitai[bot]');
  const { code, text } = await outputOf(['run', '--once'], github, { OOMPA_TRUST: 'coderabbitai' });
  expect([code, text]).toEqual([1, expect.stringContaining('write coderabbitai[bot]')]);
});

test('doctor names the settings that apply, a misspelt App, and what a second owner needs', async () => {
  const { github } = await useGitHub();
  github.addUser('coderabbitai[bot]');
  const files = { '.github/oompa.yaml': 'publish: handoff\n' };
  github.addRepository('acme/.github', { files, installed: false });
  const env = { OOMPA_TRUST: 'coderabbitai', OOMPA_OWNER: 'acme,other' };
  const { text } = await outputOf(['doctor'], github, env);
  expect(text).toContain("acme/widgets: .github/oompa.yaml in the owner's .github repository");
  expect(text).toContain('write coderabbitai[bot]');
  expect(text.match(/only on its owner, acme/g)).toHaveLength(1);
});
