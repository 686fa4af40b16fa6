export const DAY_MS = 86_400_000;

/** The UTC date, which is what the daily cap goes by. */
export const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);
