// What GitHub and its bots act on, in a comment and in a commit message alike.

/** The keyword of `Closes #9`, `fixed: owner/repo#9`, `Resolves GH-9` or `Fix <the issue's URL>`. */
export const CLOSING_KEYWORD =
  /(?<![a-z\d])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=[\s:*_~[(<>\\]{0,200}(?:(?:[\w.-]{1,100}\/[\w.-]{1,100})?#\d|gh-\d|(?:https?:\/\/|www\.)\S{1,300}?\/(?:issues|pull)\/\d))/gi;

/** `@login` or `@org/team`, but not the middle of an address or of `module@v1`. */
export const MENTION = /(?<![a-z\d])@[a-z\d][\w-]*(?:\/[\w-]+)?/gi;

/** The name of a trailer, such as `Signed-off-by`, by which a person vouches for a change. */
export const ATTESTATION =
  /(?:signed[- ]off|co-?authored|co-?developed|reviewed|acked|tested|approved)[- ]by|on-behalf-of/;

/** What makes CI pass over a commit. */
export const SKIP_CI = /\[(?:skip[\s_-]+(?:ci|actions)|(?:ci|actions)[\s_-]+skip|no\s+ci)\]/gi;
