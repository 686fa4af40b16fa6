import { parse } from 'dotenv';
import { DECLARATIONS, type Declaration } from './declarations.js';

const ALL: Declaration[] = Object.values(DECLARATIONS);
const NAMES = [...ALL.map(({ variable }) => variable), 'HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'];
const FLAGS = new Map(ALL.map(({ flag, variable }) => [flag?.split(' ')[0], variable]));

/**
 * Our variables that `.env` names and that dotenv has not read. It passes over a line that it cannot
 * read, and a cap would then stay at its default.
 */
export function unreadNames(text: string, variables: Record<string, string>): string[] {
  const values = Object.values(variables);
  const isInValue = (line: string) =>
    values.some((value) => value.includes(`\n${line.replace(/["'`]\s*$/, '')}`));
  const lines = text.split(/[\r\n]+/).filter((line) => !/^\s*(#|$)/.test(line));
  const unread = lines.flatMap((line, index) => {
    if (Object.keys(parse(line)).length > 0 || isInValue(line) || line.includes('-----')) return [];
    // A value may have slipped on to the next line.
    const emptied = /^(\w+)=\s*$/.exec(lines[index - 1] ?? '')?.[1] ?? '';
    return (
      nameIn(line.split('=', 1)[0] ?? '') ?? ((variables[emptied] === '' && nameIn(emptied)) || [])
    );
  });
  // `echo >>` joins two lines when the first has no newline.
  const joined = values.flatMap((value) => /OOMPA_\w+(?==)/.exec(value)?.[0] ?? []);
  return [...unread, ...joined];
}

function nameIn(words: string): string | undefined {
  const spelt = `_${words.toUpperCase().replace(/[^A-Z\d]+/g, '_')}_`;
  const known = NAMES.filter((name) => spelt.includes(`_${name}_`));
  const longest = known.sort((one, other) => other.length - one.length)[0];
  return longest ?? FLAGS.get(words.trim().split(' ')[0]) ?? /OOMPA_\w+/.exec(words)?.[0];
}
