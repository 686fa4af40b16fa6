// Whether a job gets the change's code. Any step may then run it: a build, a linter's settings.
import { OUR_COMMIT } from './events.js';
import { isPlainlyFalse, valueOf, type Facts } from './expressions.js';
import type { Step } from './parse.js';

export interface Place {
  repository: string;
  branch: string;
  /** Whether a plain checkout gets the change's code. */
  isOnOurCode: boolean;
  facts: Facts;
}

const FETCHES =
  /\bgit\b.{0,200}?\b(?:clone|fetch|pull|checkout|switch|merge|reset|rebase|cherry-pick|worktree)\s|\bgh repo clone\b|(?:tar|zip)ball\//;
/** A package manager that installs from the run's own commit or branch. */
const INSTALLS =
  /(?:\bgit\+|\bgithub:|\bgo (?:install|run|get) ).{0,300}?(?:github\.(?:sha|ref|head_ref)|GITHUB_(?:SHA|REF|HEAD_REF)|\bhead\.)/;
const APPLIES_PULL =
  /\bgh pr (?:checkout|co)\b|\bgh pr diff\b[^]{0,500}?\b(?:git (?:apply|am)|patch -)/;
const CHECKS_OUT_UNKNOWN =
  /\bgit (?:checkout|switch|merge|reset)\b(?:(?! -[bBcC] ).){0,200}?\b(?:steps|needs)\.[\w-]+\.outputs/;
const NAMES_HEAD = /\bpull\/|\bhead[._](?:sha|ref|branch|commit)|merge_commit_sha/i;

/** Whether some values, such as an action's inputs, name the pull request's commit or branch. */
export const namesHead = (values: unknown) => NAMES_HEAD.test(JSON.stringify(values ?? ''));

/** `env` is what the job and its workflow give to every step. */
export function checksOutOurCode(steps: Step[], env: unknown, place: Place): boolean {
  const running = steps.filter((step) => !isPlainlyFalse(step.if, place.facts));
  // The repository's own action must come from somewhere, if only by a way that is not known here.
  const usesOwnAction = running.some(({ uses = '' }) => isLocal(uses));
  if (place.isOnOurCode && usesOwnAction && !steps.some(isCheckout)) return true;
  return running.some((step) => getsOurCode(step, env, place));
}

function getsOurCode(step: Step, env: unknown, place: Place): boolean {
  const { uses = '', run } = step;
  const inputs = step.with ?? {};
  if (typeof run === 'string') {
    if (APPLIES_PULL.test(run) || CHECKS_OUT_UNKNOWN.test(run)) return true;
    return (
      (FETCHES.test(run) || INSTALLS.test(run)) &&
      (place.isOnOurCode || namesHead([run, step.env, env]))
    );
  }
  if (isCheckout(step)) return isOurs(inputs, place);
  // `$/` takes an action from the run's own commit. Any of ours may check out what it is handed.
  if (isLocal(uses)) return (uses.startsWith('$') && place.isOnOurCode) || namesHead(inputs);
  // With no `context`, these fetch the run's commit by themselves.
  return (
    place.isOnOurCode &&
    /^docker\/(?:build-push|bake)-action@/i.test(uses) &&
    (!inputs.context || JSON.stringify(inputs.context).includes('defaultContext'))
  );
}

export const isLocal = (uses: string) => /^[.$]\//.test(uses);
const isCheckout = ({ uses = '' }: Step) => /^[^@]*checkout/i.test(uses) && !isLocal(uses);

/** A `ref` or a `repository` that cannot be known is taken to be ours. */
function isOurs(inputs: Record<string, unknown>, { facts, ...place }: Place): boolean {
  const input = (name: string) => {
    const [, value = ''] = Object.entries(inputs).find(([key]) => key.toLowerCase() === name) ?? [];
    return valueOf(value, facts);
  };
  const [repository, ref] = [input('repository'), input('ref')];
  if (repository && String(repository).toLowerCase() !== place.repository.toLowerCase())
    return false;
  if (ref === undefined) return true;
  if (!ref) return place.isOnOurCode;
  const name = String(ref).replace(/^refs\/heads\//, '');
  return name === OUR_COMMIT || name === place.branch || /\bpull\/|^\d+\/merge$/.test(name);
}
