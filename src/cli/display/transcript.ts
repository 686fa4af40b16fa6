import type { RefineEvent } from '../../refine/events.js';
import { dollars } from '../../text/dollars.js';
import { columnsOf, counted, duration, fit, wrap, type Look } from './layout.js';
import { loopSummary, tournamentSummary } from './summary.js';

type Of<Type> = Extract<RefineEvent, { type: Type }>;

/** How much of a failed command's output is shown without `--verbose`. */
const OUTPUT_LINES = 10;

/** Turns events into lines for people. A tool call waits for its result, to share its line. */
export class Transcript {
  private readonly calls = new Map<string, Of<'tool-call'>>();

  lines(event: RefineEvent, look: Look): string[] {
    if (!event.actor) return this.body(event, look);
    const label = `${fit(event.actor, 24)} │ `;
    const margin = look.colors.dim(label);
    const lines = this.body(event, { ...look, width: look.width - label.length });
    return lines.map((line) => margin + line);
  }

  private body(event: RefineEvent, look: Look): string[] {
    const { width, colors, verbose } = look;
    switch (event.type) {
      case 'text':
        return event.text.trim() === '' ? [] : wrap(event.text, width);
      case 'tool-call':
        this.calls.set(keyOf(event), event);
        return [];
      case 'tool-result': {
        const call = this.calls.get(keyOf(event));
        this.calls.delete(keyOf(event));
        return toolLines(call ?? { tool: 'Tool', subject: '' }, event, look);
      }
      case 'tool-denied':
        return denial(event, look);
      case 'notice':
        return wrap(event.text, width).map(colors.yellow);
      case 'session':
        return verbose ? wrap(`Session ${event.id} on ${event.model}`, width).map(colors.dim) : [];
      case 'agent-end':
        return [...this.unanswered(event.actor, look), ...agentEnd(event, look)];
      case 'command-end':
        return commandEnd(event, look);
      case 'iteration':
        return event.of > 1 ? heading(`Iteration ${event.number} of ${event.of}`, look) : [];
      case 'round':
        return heading(roundTitle(event), look);
      case 'sleep':
        return [colors.dim(`Sleeping for ${duration(event.ms)}`)];
      case 'eliminated':
        return wrap(`Out: ${event.loss.reason}`, width).map(colors.yellow);
      case 'verdict':
        return verdict(event, look);
      case 'loop-end':
        return loopSummary(event.outcome, look);
      case 'tournament-end':
        return tournamentSummary(event.outcome, look);
      default:
        return [];
    }
  }

  private unanswered(actor: string | undefined, look: Look): string[] {
    const calls = [...this.calls.values()].filter((call) => call.actor === actor);
    calls.forEach((call) => this.calls.delete(keyOf(call)));
    const result = { preview: 'no result', lines: 1, failed: true };
    return calls.flatMap((call) => toolLines(call, result, look));
  }
}

export function roundTitle({ number, of }: Of<'round'>): string {
  return number === 0 ? 'First implementation' : `Round ${number} of ${of}`;
}

function keyOf({ actor, id }: { actor?: string; id: string }): string {
  return `${actor} ${id}`;
}

function heading(title: string, { width, colors }: Look): string[] {
  return ['', colors.bold(`── ${title} `.padEnd(Number.isFinite(width) ? width : 60, '─'))];
}

function toolLines(
  { tool, subject }: { tool: string; subject: string },
  { preview, lines, failed }: { preview: string; lines: number; failed: boolean },
  { width, colors, verbose }: Look,
): string[] {
  // This is how the CLI hands an answer in. The answer itself is shown where it is used.
  if (tool === 'StructuredOutput' && !failed) return [];
  const [mark, callColor, resultColor] = failed
    ? ['✗', colors.red, colors.red]
    : ['›', colors.cyan, colors.dim];
  if (verbose) {
    const more = lines - preview.trimEnd().split('\n').length;
    const output = more > 0 ? `${preview.trimEnd()}\n… ${counted(more, 'more line')}` : preview;
    return [
      ...wrap(`${mark} ${tool} ${subject}`, width).map(callColor),
      ...indented(output, width).map(resultColor),
    ];
  }
  const call = fit(`${mark} ${tool} ${subject}`, Math.floor(width * 0.65));
  const rest = lines > 1 ? ` (${lines} lines)` : '';
  const room = width - columnsOf(call) - rest.length - 3;
  const result = fit(preview.trimStart().split('\n', 1)[0] || 'no output', room);
  return [`${callColor(call)}${resultColor(` → ${result}${rest}`)}`];
}

function denial({ tool, subject }: Of<'tool-denied'>, { width, colors, verbose }: Look): string[] {
  const programs = tool === 'Bash' ? programsIn(subject) : [];
  const rules = programs.length > 0 ? programs.map((program) => `Bash(${program} *)`) : [tool];
  const title = `Denied: ${tool} ${subject}`;
  const lines = [
    ...(verbose ? wrap(title, width) : [fit(title, width)]),
    ...indented(`To allow it, add --allowed-tools "${rules.join(',')}"`, width),
    ...indented('To allow everything, add --dangerously-skip-permissions', width),
  ];
  return lines.map(colors.yellow);
}

/** The CLI wants a rule for each program in a command line. */
function programsIn(command: string): string[] {
  const [line = ''] = command.replace(/'[^']*'|"[^"]*"/g, '').split('\n', 1);
  const starts = line
    .split(/&&|[;|]/)
    .map((part) => /^\s*((?:[\w./-]+=\S* +)*[\w./-]+)/.exec(part));
  return [...new Set(starts.flatMap((start) => start?.[1] ?? []))];
}

function agentEnd({ ending, reason, costUsd, ms }: Of<'agent-end'>, look: Look): string[] {
  const spent = `${duration(ms)}, ${costUsd === undefined ? 'cost unknown' : dollars(costUsd)}`;
  if (ending === 'finished') return [look.colors.dim(`Done (${spent})`)];
  return wrap(`✗ ${reason ?? ending} (${spent})`, look.width).map(look.colors.red);
}

function commandEnd({ command, passed, output, ms }: Of<'command-end'>, look: Look): string[] {
  const { width, colors, verbose } = look;
  const title = `${passed ? '✓' : '✗'} ${command} ${passed ? 'passed' : 'failed'} (${duration(ms)})`;
  const shown = verbose || !passed ? indented(output, width) : [];
  return [
    ...wrap(title, width).map(passed ? colors.green : colors.red),
    ...(verbose ? shown : shown.slice(-OUTPUT_LINES)).map(colors.dim),
  ];
}

function verdict({ match, reason }: Of<'verdict'>, { width, colors }: Look): string[] {
  const { holder, rival, winner, opinions } = match;
  const title = `${winner} beats ${winner === holder ? rival : holder}. ${reason}.`;
  return [
    ...wrap(title, width).map(colors.bold),
    ...opinions.flatMap(({ a, b, verdict }) => {
      const said = verdict ? `${verdict.worse} is worse. ${verdict.reason}` : 'no verdict';
      return indented(`With A = ${a} and B = ${b}: ${said}`, width);
    }),
  ];
}

function indented(text: string, width: number): string[] {
  return text.trim() === '' ? [] : wrap(text, width - 2).map((line) => `  ${line}`);
}
