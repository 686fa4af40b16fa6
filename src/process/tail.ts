import { StringDecoder } from 'node:string_decoder';

/** The last characters of a stream of UTF-8, in bounded memory. */
export class Tail {
  private readonly decoder = new StringDecoder('utf8');
  private kept = '';

  constructor(private readonly length: number) {}

  add(chunk: Buffer): void {
    this.kept += this.decoder.write(chunk);
    if (this.kept.length > 2 * this.length) this.trim();
  }

  text(): string {
    this.kept += this.decoder.end();
    this.trim();
    return this.kept;
  }

  private trim(): void {
    if (this.kept.length <= this.length) return;
    this.kept = this.kept.slice(this.kept.length - this.length).replace(/^[\uDC00-\uDFFF]/, '');
  }
}
