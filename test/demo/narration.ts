import colors from 'picocolors';

const SPEAKER_WIDTH = 12;

export const print = (text = '') => console.log(text);

/** One event: a person's in yellow, Oompa's in green. */
export function tell(who: string, what: string) {
  const paint = who === 'oompa' ? colors.green : colors.yellow;
  print(colors.bold(paint(who.padEnd(SPEAKER_WIDTH))) + what);
}

function indented(lines: string[], paint: (line: string) => string) {
  for (const line of lines) print(' '.repeat(SPEAKER_WIDTH) + paint(line));
}

/** A post as GitHub shows it, without its hidden markers. */
export function quote(markdown: string) {
  const lines = markdown.replace(/<!--[^]*?-->/g, '').split('\n');
  indented(lines.filter(Boolean), (line) => `${colors.dim('│')} ${line}`);
}

export function showDiff(diff: string) {
  const changed = diff.split('\n').filter((line) => /^[+-]/.test(line) && !line.startsWith('--- '));
  indented(changed, (line) => {
    if (line.startsWith('+++ ')) return colors.cyan(line.slice('+++ b/'.length));
    return line.startsWith('+') ? colors.green(line) : colors.red(line);
  });
}
