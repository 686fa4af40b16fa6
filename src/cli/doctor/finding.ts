/** One line of the doctor's report. Whatever is wrong comes with what to do about it. */
export type Finding = { check: string; text: string } & (
  { result: 'ok' | 'skipped' } | { result: 'warning' | 'failed'; fix: string }
);

export const ok = (check: string, text: string): Finding => ({ check, result: 'ok', text });

export function skipped(checks: string[], needs: string): Finding[] {
  return checks.map((check) => ({
    check,
    result: 'skipped',
    text: `Not checked: it needs ${needs}`,
  }));
}

export function failed(check: string, cause: unknown, fix: string): Finding {
  return {
    check,
    result: 'failed',
    text: cause instanceof Error ? cause.message : String(cause),
    fix,
  };
}

export function warning(check: string, text: string, fix: string): Finding {
  return { check, result: 'warning', text, fix };
}

/** The problems, or if there are none, one line that says so. */
export function unlessAny(problems: Finding[], check: string, text: string): Finding[] {
  return problems.length > 0 ? problems : [ok(check, text)];
}

/** A list that stays short with a hundred repositories. */
export function some(names: string[]): string {
  const more = names.length - 5;
  return more > 1 ? `${names.slice(0, 5).join(', ')} and ${more} more` : names.join(', ');
}
