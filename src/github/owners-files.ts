import { isUtf8 } from 'node:buffer';
import { statusOf } from './connection.js';
import type { Repository } from './repository.js';

/** Without a token GitHub allows 60 requests an hour, and each look may take two of them. */
const FRESH_MS = { found: 60_000, absent: 5 * 60_000 };
/** What a request with no token gets from a private server, or over its limit. */
const NOT_FOR_STRANGERS = [401, 403, 429];

export type Blob = { text: string | null; isTruncated: boolean } | null;

/** The settings file of one repository, in each of its spellings. */
export interface Files {
  yml: Blob;
  yaml: Blob;
}

interface Content {
  type?: string;
  encoding?: string;
  content?: string;
}

/** Reads the settings in an owner's public `.github` repository, where the App is not installed. */
export class OwnersFiles {
  private readonly known = new Map<string, { files: Files; at: number }>();
  private readonly reading = new Map<string, Promise<Files>>();

  constructor(
    private readonly pathOf: (spelling: keyof Files) => string,
    private readonly now: () => number,
  ) {}

  async read(repository: Repository, { lazily = false } = {}): Promise<Files> {
    const { owner } = repository;
    const known = this.known.get(owner);
    if (known) {
      const kind = known.files.yml || known.files.yaml ? 'found' : 'absent';
      if (this.now() - known.at < FRESH_MS[kind] || (lazily && kind === 'absent'))
        return known.files;
    }
    const reading =
      this.reading.get(owner) ??
      this.readBoth(repository).finally(() => this.reading.delete(owner));
    this.reading.set(owner, reading);
    return reading;
  }

  private async readBoth(repository: Repository): Promise<Files> {
    const [yml, yaml] = await Promise.all([
      this.readFile(repository, 'yml'),
      this.readFile(repository, 'yaml'),
    ]);
    this.known.set(repository.owner, { files: { yml, yaml }, at: this.now() });
    return { yml, yaml };
  }

  /** The file may forbid posting, so no error is taken to mean that there is none. */
  private async readFile({ owner, connection }: Repository, spelling: keyof Files): Promise<Blob> {
    const path = `/repos/${owner}/.github/contents/${this.pathOf(spelling)}`;
    const previous = this.known.get(owner)?.files;
    const askAnonymously = () => connection.readAnonymously(path);
    // Where there was no file both will be needed, so they go out together.
    const early = previous && !previous.yml && !previous.yaml ? askAnonymously() : undefined;
    early?.catch(() => {});
    const withToken = await connection
      .read(({ request }) => request(`GET ${path}`))
      .then(({ data }) => ({ data: data as Content }))
      .catch((error: unknown) => ({ error }));
    if ('data' in withToken) return blobOf(withToken.data);

    const { status, data } = await (early ?? askAnonymously());
    if (status === 200) return blobOf(data as Content);
    if (status === 404) return null;
    // If it took a request with no token to find the file, the token's "not found" says nothing.
    if (NOT_FOR_STRANGERS.includes(status) && statusOf(withToken.error) === 404)
      return previous?.[spelling] ?? null;
    throw Object.assign(new Error(`GitHub answered ${status} for ${path}`), { status });
  }
}

/** GitHub gives no content for a folder, or for a file of over a megabyte. */
function blobOf({ type, encoding, content = '' }: Content): Blob {
  const bytes = Buffer.from(content, 'base64');
  const isText = type === 'file' && encoding === 'base64' && isUtf8(bytes);
  return { text: isText ? bytes.toString() : null, isTruncated: false };
}
