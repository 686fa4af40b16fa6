// Whether a comment asks for anything. A request that is missed is worse than a run that finds
// nothing to do, so only what is known to ask nothing is left out.
import { MENTION } from './triggers.js';

/** `yes` is bare agreement, or a bare name. It counts only where something has been proposed or asked. */
export type Meaning = 'nothing' | 'yes' | 'more';

/** No command or courtesy is this long. */
const LONGEST_REMARK = 300;
const MOST_ARGUMENTS = 4;
const WORDS_OF_A_SENTENCE = 3;

const words = (list: string) => list.trim().split(/\s+/);
const phrases = (...patterns: string[]) =>
  new RegExp(`(?<![\\w-])(?:${patterns.join('|')})(?![\\w-])`, 'g');

/** The commands of Prow and other common bots that take arguments. */
const SLASH_COMMANDS = words(`
  approve area assign azp backport benchmark cc cherry-pick cherrypick close deploy format gemini
  hold jira kind label lgtm lifecycle merge milestone ok-to-test override packit priority rebase release-note
  reopen rerun retest retitle review run sig skip test triage unassign uncc unhold unlabel`);
/** What bots that are called by name, such as `@dependabot rebase`, are told to do. */
const BOT_VERBS = words(`
  backport cancel close configuration full generate help ignore merge pause plan queue r+ r- rebase
  recreate refresh reopen requeue rerun resolve resume retest retry review squash summary try`);
const BOT_NAME =
  /bot$|^(?:coderabbitai|copilot|codex|claude|cursor|gemini-|greptile|mergify|sourcery-|bors$)/;
/** A command's arguments are names. These make it a sentence that starts with a path or a name. */
const SENTENCE_WORDS = words(`
  a also an are be breaks but can could does fails gives has here instead is isn't it looks must
  needs no not now returns seems should still that the too was will would wrong`);

const EMOJI = /:[\w+-]{1,40}:|\p{Extended_Pictographic}/gu;
const THUMBS_UP = /:(?:\+1|thumbsup|ok_hand|white_check_mark):|[👍👌✅]/u;
const DISLIKE = /:(?:-1|thumbsdown|x|question|confused):|[👎❌❓😕🚫]/u;
const COURTESY = phrases(
  '(?:many )?(?:thanks|thank you)(?: (?:a lot|(?:so|very) much|again|anyway|all|everyone))?' +
    '(?: for (?:(?:the|your) (?:quick )?(?:fix|help|work|update|explanation|reply|pr)|this|that|' +
    'explaining|checking|trying|looking(?: into (?:it|this))?|(?:fixing|doing) (?:it|this|that)))?',
  'thx|ty|cheers|(?:much )?appreciated|no (?:problem|worries)|never ?mind|noted|got it|understood',
  'i see|fair enough|(?:that )?makes sense|(?:nice|great|good) (?:work|job)|well done',
  'nice|great|perfect|awesome|cool|(?:that|this|it) works(?: now)?|merging(?: now)?|oompa',
);
const AGREEMENT = phrases(
  'lgtm|sgtm|(?:looks|sounds) (?:good|great|fine)(?: to me)?|approved|ship it',
  'ok|okay|agreed|i agree|\\+1',
);
/** What is said in calling someone else in. */
const CALLING = phrases(
  'cc|fyi|ping|ptal|wdyt|please|and|hi|hey|(?:any )?thoughts|what do you think|for visibility',
  '(?:(?:can|could|would) you )?(?:please )?(?:(?:re-?)?review|(?:take|have) (?:a|another) look(?: at)?)' +
    '(?: (?:this|it))?(?: (?:pr|one))?(?: again)?',
);

/** `lines` are in lower case, with no quotes or commands of ours. `self` is Oompa's login. */
export function meaningOf(lines: string[], self: string | undefined): Meaning {
  let meaning: Meaning = 'nothing';
  for (const line of lines) {
    const found = line.length > LONGEST_REMARK ? 'more' : meaningOfLine(line, self);
    if (found === 'more') return found;
    if (found === 'yes') meaning = found;
  }
  return meaning;
}

function meaningOfLine(line: string, self: string | undefined): Meaning {
  const bare = line.replace(EMOJI, ' ').replaceAll('[bot]', '').trim();
  const named = (bare.match(MENTION) ?? []).map((mention) => mention.slice(1));
  const namesUs = named.some((name) => name === self || name === 'oompa');
  if (DISLIKE.test(line)) return 'more';
  // `/healthz` or `@types/node` may be the answer to a question, and `@Nullable?` a request.
  if (!namesUs && /^@[\w/-]+ ?(?:\?|please)$/.test(bare)) return 'more';
  const isName = /^[/@][\w/.-]+$/.test(bare) && !isKnownCommand(bare.slice(1));
  if (!namesUs && isName) return bare.startsWith('/oompa') ? 'more' : 'yes';
  if (!namesUs && isForAnotherBot(bare)) return 'nothing';

  const unnamed = bare.replace(MENTION, ' ');
  const callsOthers = named.length > 0 && !namesUs;
  const own = callsOthers ? unnamed.replace(CALLING, ' ').replace(/[?？]/g, ' ') : unnamed;
  const plain = own.replace(COURTESY, ' ');
  const rest = plain.replace(AGREEMENT, ' ');
  if (/[\p{L}\p{N}?？]/u.test(rest)) return 'more';
  if (rest !== plain || THUMBS_UP.test(line)) return namesUs && plain === own ? 'more' : 'yes';
  // Our name alone points at what is above it.
  return namesUs && plain === own ? 'more' : 'nothing';
}

function isForAnotherBot(line: string): boolean {
  const [first = '', ...rest] = line.split(/\s+/);
  const given = rest.filter((word) => !word.startsWith('@'));
  const arePlain =
    given.length <= MOST_ARGUMENTS &&
    (first.startsWith('@') ||
      given.filter((word) => /^[a-z]+$/.test(word)).length < WORDS_OF_A_SENTENCE) &&
    given.every(
      (word) => /^[\w/=.+:-]+(?:,[\w/=.+:-]+)*$/.test(word) && !SENTENCE_WORDS.includes(word),
    );
  const name = first.slice(1);
  if (first === '/retitle') return true;
  if (!arePlain || !/^[a-z][\w-]*$/.test(name)) return false;
  if (first.startsWith('@')) return BOT_NAME.test(name) && BOT_VERBS.includes(given[0] ?? '');
  if (!first.startsWith('/') || name === 'oompa') return false;
  // An unknown word may be a path, so it passes only with arguments that no sentence has.
  return isKnownCommand(name) || given.every((word) => /^--?[a-z]|=/.test(word));
}

const isKnownCommand = (name: string) => SLASH_COMMANDS.includes(name.replace(/^remove-/, ''));
