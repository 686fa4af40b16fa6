// Parsers for the values of host settings. Each throws an Error that says what it wanted.
import { join, resolve } from 'node:path';
import { parseDollars } from './dollars.js';
import { parseDuration } from './duration.js';

/** What a relative path or `~` is resolved against. */
export interface Place {
  cwd: string;
  home: string;
}

export function refuse(text: string, wanted: string): never {
  // Text this long is more likely a misplaced key than a value.
  throw new Error(`${text.length > 200 ? 'the value' : JSON.stringify(text)} is not ${wanted}`);
}

export const anyText = (text: string) => text;

export const matching = (pattern: RegExp, wanted: string) => (text: string) =>
  pattern.test(text) ? text : refuse(text, wanted);

export const oneOf =
  <const Choice extends string>(...choices: Choice[]) =>
  (text: string): Choice =>
    choices.find((choice) => choice === text.toLowerCase()) ??
    refuse(text, `one of ${choices.join(', ')}`);

export const listOf =
  <Item>(parse: (text: string, place: Place) => Item, separator = /[\s,;]+/) =>
  (text: string, place: Place): Item[] => {
    const items = text.split(separator).map((item) => item.trim());
    if (!items.some(Boolean)) refuse(text, 'a list');
    return items.filter(Boolean).map((item) => parse(item, place));
  };

export function yesOrNo(text: string): boolean {
  if (/^(?:1|true|yes|on)$/i.test(text)) return true;
  return /^(?:0|false|no|off)$/i.test(text) ? false : refuse(text, 'true or false');
}

export function count(text: string): number {
  return /^0*[1-9]\d{0,14}$/.test(text) ? Number(text) : refuse(text, 'a whole number above 0');
}

/** In bytes. As for Docker and systemd, a G is 1024 M, however it is spelt. */
export function memory(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,7}(?:\.\d+)?) ?([mg])i?b?$/i.exec(text) ?? [];
  const bytes = Math.round(Number(amount) * 2 ** (unit.toLowerCase() === 'g' ? 30 : 20));
  return bytes >= 64 * 2 ** 20 ? bytes : refuse(text, 'a size of 64M or more, such as 512M or 8G');
}

/** A job's runner alone has a dozen threads, and Linux takes no limit above four million. */
export function processes(text: string): number {
  const number = count(text);
  return number >= 32 && number <= 4e6 ? number : refuse(text, 'between 32 and 4000000');
}

export function interval(text: string): number {
  return parseDuration(text) || refuse(text, 'longer than 0');
}

export function budget(text: string): number {
  return parseDollars(text) || refuse(text, 'more than 0');
}

export function path(text: string, { cwd, home }: Place): string {
  const fromHome = /^(?:~|\$HOME|\$\{HOME\})(?=$|[/\\])(.*)/.exec(text)?.[1];
  return fromHome === undefined ? resolve(cwd, text) : join(home, fromHome);
}

/** A bare name is left for PATH to find. */
export function program(text: string, place: Place): string {
  return /[/\\]/.test(text) ? path(text, place) : text;
}

/** An address may hold a password, so no message repeats it. */
export function httpUrl(text: string): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw new Error('the value is not an address that starts with https:// or http://');
  }
  const url = new URL(text);
  if (url.username || url.password) throw new Error('the address must not hold a name or password');
  return url.href.replace(/\/+$/, '');
}

export function githubApiUrl(text: string): string {
  return httpUrl(text).replace(/^https:\/\/(?:www\.)?github\.com$/, 'https://api.github.com');
}

export function token(text: string): string {
  if (/^[!-~]+$/.test(text)) return text;
  throw new Error('the value has a space or another character that no token has');
}

export function login(text: string): string {
  const name = /^@?([a-z\d][\w-]*(?:\[bot\])?)$/i.exec(text)?.[1];
  return name?.toLowerCase() ?? refuse(text, 'a GitHub login');
}
