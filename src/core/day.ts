export const DAY_MS = 86_400_000;
/** How long idle worktrees, transcripts, caches and the history of spend are kept. */
export const KEPT_DAYS = 30;

/** The UTC date, which is what the daily cap goes by. */
export const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);
