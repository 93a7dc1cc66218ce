// Output that is not JSON, read in one way whether it comes from a live run or from a file.
import { toFailure } from './failure.ts';
import { plainText } from './formats.ts';
import { decodeInPieces } from './lines.ts';
import type { Reading } from './reading.ts';
import { ReadingBuilder } from './reading-builder.ts';
import { unstamp } from './stamps.ts';

/** How the CLIs start the line with which they give up, when they print plain text. */
const CLI_ERROR = new RegExp(
  `^(?:Error: |\\[ERROR\\] |■ )?(?:${[
    String.raw`\[?API Error: `,
    '(?:(?:Claude (?:AI )?)?usage|5-hour|Session|(?:Opus |Sonnet )?weekly) limit reached',
    'Spending cap reached',
    'You have exhausted your .{0,24}(?:quota|capacity)',
    'Your project has exceeded its monthly',
    '(?:Usage credits are|Extra usage is) required for',
    'This organization has been disabled',
    'Your (?:account|organization) does not have access to Claude',
    '(?:.{0,100}· )?Please run /login$',
    'Selected model is at capacity',
    "We['’]re currently experiencing high demand",
    String.raw`Request too large \(max`,
    String.raw`Reconnecting\.\.\. \d`,
    String.raw`(?:Overloaded|Connection error|Invalid API key|Rate limit exceeded|(?:429 )?Too Many Requests)\.?$`,
    "You(?:['’]ve| have)? (?:hit|reached) your .{0,40}(?:limit|cap)",
    "You['’]re out of (?:extra )?usage",
    'Credit balance is too low',
    'Invalid (?:API key|auth token) ·',
    'Not logged in(?: ·|$)',
    'Failed to authenticate[.:]',
    'Your ANTHROPIC_API_KEY belongs',
    'Prompt is too long',
    'Request timed out$',
    'Execution error$',
    'Reached max (?:session )?turns',
    'Maximum session turns exceeded',
    'Exceeded USD budget',
    'No conversation found with session ID',
    "There['’]s an issue with the selected model",
    'unexpected status \\d{3}',
    'exceeded retry limit',
    'stream (?:error|disconnected)',
    'Quota exceeded[. ]',
    'Your workspace is out of credits',
    'To use Codex with your ChatGPT plan',
    'Missing environment variable: ',
    'Not inside a trusted directory',
    'Codex ran out of room',
    'Error (?:when talking to Gemini API|loading config|resuming session|authenticating)',
    'Please set an Auth method',
    'Manual authorization is required',
    'When using Gemini API, you must',
    'Loop detected, stopping',
    'An unexpected critical error',
    'No (?:prompt|input) provided via stdin',
    '--dangerously-skip-permissions cannot be used',
  ].join('|')})`,
  'i',
);
/** How any program, or the shell in its place, refuses to start. */
const START_ERROR = new RegExp(
  `^(?:${[
    '(?:error|fatal|usage|panic):(?: |$)',
    'npm (?:ERR!|error) ',
    String.raw`Traceback \(most recent call last\)`,
    "thread '.{1,100}' panicked at",
    'ERROR codex_',
    'Not enough arguments following: ',
    'unknown (?:argument|option|command)s?:',
    String.raw`(?:\S{0,100}/)?(?:\w{0,4}sh|env|node|sudo|timeout)(?::\d+)?: .{0,200}(?:not found|No such file|Permission denied)`,
    String.raw`\S{1,100}: .{0,100}not found$`,
    String.raw`'\S{1,100}' is not recognized as an internal`,
    String.raw`(?:Killed|Terminated|Segmentation fault|Aborted)(?:: \d+| \(core dumped\))?$`,
  ].join('|')})`,
  'i',
);
/** A reviewer writes this in place of a summary, often after the errors that it found. */
const REVIEW_LINE = /^\W{0,8}review\W{1,8}(?:approved|changes)\b/im;
/** A CLI's help text, whose usage line follows its name or a description. */
const HELP = /^Usage: (?:claude|codex|gemini)\b.{0,16}\[options\]/im;
/** What the CLIs print before they have read their prompt. */
const GREETING =
  /^(?:$|Warning: |\(node:\d+\) |\(Use `node --trace|Loaded cached credentials|YOLO mode is enabled|Reading (?:prompt|additional input) from stdin)/i;

export class PlainText {
  /** How many characters have been read. */
  length = 0;
  readonly #builder: ReadingBuilder;

  constructor(messageChars?: number) {
    this.#builder = new ReadingBuilder(messageChars);
  }

  /** Takes whole lines. `onText` sees them as they are read: without colours and timestamps. */
  add(block: Uint8Array, onText?: (text: string) => void): void {
    for (const piece of decodeInPieces(block)) {
      const text = unstamp(piece);
      this.length += text.length;
      this.#builder.add(plainText(text));
      onText?.(text);
    }
  }

  /** It has completed, unless all that it holds is an error in place of the agent's last words. */
  read(): Reading {
    this.#builder.add({ events: [{ type: 'completed' }] });
    const reading = this.#builder.read();
    const message = reading.last_message;
    if (reading.summary || reading.declared || REVIEW_LINE.test(message)) return reading;

    const lines = message.split('\n');
    const last = lines.at(-1) ?? '';
    if (CLI_ERROR.test(last)) return { ...reading, ending: toFailure({ message: last }) };
    // Gemini follows its error with a line of advice, after a line or two of greeting.
    const at = lines.slice(0, 3).findIndex((line) => CLI_ERROR.test(line));
    if (at === 0 || (at > 0 && lines.length <= at + 2)) {
      return { ...reading, ending: toFailure({ message: lines.slice(at).join('\n') }) };
    }
    const first = lines.find((line) => !GREETING.test(line)) ?? '';
    if (!START_ERROR.test(first) && !HELP.test(lines.slice(0, 6).join('\n'))) return reading;
    return { ...reading, ending: toFailure({ reason: 'agent_error', message }) };
  }
}
