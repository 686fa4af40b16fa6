import { stripVTControlCharacters } from 'node:util';

const CONTROL = /[^\P{Cc}\t\n\r]/gu;

// The first branch keeps a joiner or a selector where it shapes an emoji or a word.
const INVISIBLE =
  /((?<=\p{Emoji})\ufe0f|(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d(?=\p{Extended_Pictographic})|(?<=[\p{scx=Arabic}\p{scx=Devanagari}])[\u200c\u200d](?=\p{L}))|[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]/gu;

/** Drops what takes no room on a page: controls, and zero-width, bidirectional and tag characters. */
export function withoutInvisible(text: string): string {
  return text.replace(CONTROL, '').replace(INVISIBLE, '$1');
}

/** A program's output as plain lines: no terminal codes, nothing invisible, and `\n` alone. */
export function plainText(text: string): string {
  return withoutInvisible(stripVTControlCharacters(text)).replace(/\r\n?|[\u2028\u2029]/g, '\n');
}
