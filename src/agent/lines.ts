const NEWLINE = 0x0a;

/** Cuts a byte stream into lines. A line past `maxBytes` is dropped as it arrives. */
export class LineSplitter {
  #parts: Buffer[] = [];
  #bytes = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly onLine: (line: string) => void,
    private readonly onSkipped: () => void,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      this.#add(chunk.subarray(start, end));
      this.flush();
    }
    if (start < chunk.length) this.#add(chunk.subarray(start));
  }

  /** Ends the line in progress. */
  flush(): void {
    const parts = this.#parts;
    const bytes = this.#bytes;
    this.#parts = [];
    this.#bytes = 0;
    if (bytes > this.maxBytes) this.onSkipped();
    else if (bytes > 0) this.onLine(String(parts.length === 1 ? parts[0] : Buffer.concat(parts)));
  }

  #add(part: Buffer): void {
    this.#bytes += part.length;
    if (this.#bytes > this.maxBytes) this.#parts = [];
    else this.#parts.push(part);
  }
}
