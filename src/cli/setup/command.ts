import { randomBytes } from 'node:crypto';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { SettingsReader } from '../../config/reader.js';
import { ownerName } from '../../config/scope.js';
import { refuse } from '../../config/values.js';
import type { Page } from '../display/page.js';
import { complaint, invitation, nextSteps } from './output.js';
import { codeIn, defaultName, formAddress, LONGEST_NAME, redeem } from '../../github/manifest.js';
import { checkRoom, storeApp } from './credentials.js';
import type { SetupFlags } from './flags.js';
import { standardPage } from '../page.js';
import { sourcesOf } from '../sources.js';

export async function setup(command: Command): Promise<number> {
  const flags = command.opts<SetupFlags>();
  const org = flags.org === undefined ? undefined : ownerName(flags.org);
  const name = flags.name?.trim() ?? defaultName(org);
  if (!name || name.length > LONGEST_NAME)
    refuse(name, `a name of 1 to ${LONGEST_NAME} characters`);
  const sources = sourcesOf(command);
  const reader = new SettingsReader(sources);
  const apiUrl = reader.get('githubApiUrl');
  reader.finish();
  const taken =
    reader.given('appId') ?? reader.given('privateKey') ?? reader.given('privateKeyPath');
  if (taken) {
    throw new Error(
      `An App is already set up, by ${taken.source}. \`oompa doctor\` checks it. ` +
        'To register another, remove its id and key from the settings, or use another folder.',
    );
  }
  await checkRoom(sources.cwd);

  const page = standardPage();
  const state = randomBytes(12).toString('hex');
  page.print(invitation(name, org, formAddress({ apiUrl, org, name, state }), page));
  const app = await askUntilItWorks(page, (pasted) => redeem(apiUrl, codeIn(pasted, state)));
  const more =
    reader.given('githubApiUrl')?.inFile === false ? [`OOMPA_GITHUB_API_URL=${apiUrl}`] : [];
  page.print(nextSteps(app.html_url, await storeApp(sources.cwd, app, more), page));
  return 0;
}

/** By now the App exists, so a slip in pasting must not mean starting again. */
async function askUntilItWorks<T>(page: Page, use: (line: string) => Promise<T>): Promise<T> {
  try {
    for await (const line of createInterface({ input: process.stdin })) {
      if (line.trim() === '') continue;
      try {
        return await use(line);
      } catch (error) {
        page.print(complaint((error as Error).message, page));
      }
    }
  } finally {
    process.stdin.destroy();
  }
  throw new Error(
    'Nothing was stored. If you created the App, run this again within the hour and paste only the code.',
  );
}
