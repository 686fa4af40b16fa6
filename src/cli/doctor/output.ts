import type { Finding } from './finding.js';
import { counted, inert, type Look } from '../display/layout.js';
import { inset } from '../display/page.js';

const MARGIN = 16;
const MARKS = {
  ok: ['✓', 'green'],
  warning: ['!', 'yellow'],
  failed: ['✗', 'red'],
  skipped: ['-', 'dim'],
} as const;
/** A line with a command or an address is left whole, so that it can be copied. */
const TO_COPY = /^(?:Fix: )?(?:sudo|gh) |^ci-secrets: |^Fix: .*https?:\/\//;

export function findingLines(finding: Finding, look: Look): string[] {
  const [mark, color] = MARKS[finding.result];
  const lay = (text: string) =>
    inert(text)
      .trim()
      .split('\n')
      .flatMap((line) =>
        inset(line, MARGIN, TO_COPY.test(line) ? { ...look, width: Infinity } : look),
      );
  const [first = '', ...rest] = lay(finding.text);
  const name = look.colors[color](`${mark} ${finding.check}`.padEnd(MARGIN));
  const fix = 'fix' in finding ? lay(`Fix: ${finding.fix}`).map(look.colors.bold) : [];
  return [name + first.slice(MARGIN), ...rest, ...fix];
}

export function verdictLines(findings: Finding[], { colors }: Look): string[] {
  const count = (result: Finding['result']) =>
    findings.filter((each) => each.result === result).length;
  const warnings = count('warning') > 0 ? `, with ${counted(count('warning'), 'warning')}` : '';
  return [
    '',
    count('failed') > 0
      ? colors.red(`${counted(count('failed'), 'problem')} to fix${warnings}.`)
      : colors.green(`Ready for \`oompa run\`${warnings}.`),
  ];
}
