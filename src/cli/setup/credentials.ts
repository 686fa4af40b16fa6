import { constants, existsSync } from 'node:fs';
import { access, open, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { NewApp } from '../../github/manifest.js';

const PRIVATE = 0o600;

/** Throws unless `storeApp` can work. It is asked first, because GitHub gives the key only once. */
export async function checkRoom(folder: string): Promise<void> {
  const envFile = join(folder, '.env');
  const refuse = (why: string): never => {
    throw new Error(`Cannot store the App here: ${why}. Run \`oompa setup\` in another folder.`);
  };
  await access(folder, constants.W_OK).catch(() => refuse(`${folder} is not writable`));
  const existing = await stat(envFile).catch(() => undefined);
  if (!existing) return;
  if (!existing.isFile()) refuse(`${envFile} is not a file`);
  if (![0, existing.uid].includes(process.getuid?.() ?? 0)) refuse(`${envFile} is another user's`);
  await access(envFile, constants.W_OK).catch(() => refuse(`${envFile} is not writable`));
}

/** Writes the key to a new file, whose name it returns, and adds to the end of `.env`. */
export async function storeApp(folder: string, app: NewApp, more: string[]): Promise<string> {
  let keyFile = 'oompa.private-key.pem';
  for (let count = 2; existsSync(join(folder, keyFile)); count++) {
    keyFile = `oompa-${count}.private-key.pem`;
  }
  const lines = [`APP_ID=${app.id}`, `PRIVATE_KEY_PATH=${keyFile}`, ...more];
  try {
    await writeFile(join(folder, keyFile), app.pem, { flag: 'wx', mode: PRIVATE, flush: true });
    await append(join(folder, '.env'), lines);
    return keyFile;
  } catch (cause) {
    throw new Error(
      `The App exists, but could not be stored: ${(cause as Error).message}\n` +
        `If ${keyFile} is missing or empty, generate a key in the settings of ${app.html_url}\n` +
        `Then add this to .env:\n${lines.join('\n')}`,
      { cause },
    );
  }
}

async function append(path: string, lines: string[]): Promise<void> {
  const file = await open(path, 'a', PRIVATE);
  try {
    await file.chmod(PRIVATE);
    const gap = (await file.stat()).size > 0 ? '\n' : '';
    await file.appendFile(`${gap}${lines.join('\n')}\n`);
    await file.sync();
  } finally {
    await file.close();
  }
}
