import { LASTING_WORDS, parseHeading } from './markers.ts';
import { parseOutcomeLine } from './outcome.ts';
import { TextBlock } from './text-block.ts';
import type { DeclaredOutcome, Reading } from './reading.ts';
import type { LongStrings } from './long-strings.ts';

const TAIL_CHARS = 16 * 1024;

/** What the main agent has said: its summary, its `Outcome:` line and its last message. */
export class AgentMessages {
  #exact: TextBlock['exact'];
  /** In the last message only. */
  #variant: TextBlock['variant'];
  #declared: DeclaredOutcome | undefined;
  #tail = '';
  /** The block that further deltas belong to. */
  #block: TextBlock | undefined;
  /** The block came whole. It stays open only in case the output limit turns out to have cut it. */
  #isWhole = false;
  #wasCut = false;
  /** The open block may hold an `Outcome:` line, which is not known until it ends. */
  #mayDeclare = false;
  #messageId: string | undefined;
  /** The next words begin a new message. */
  #paused = true;
  readonly #longStrings: LongStrings;
  /** How much of the end of the last message is kept. */
  readonly #tailChars: number;

  constructor(longStrings: LongStrings, tailChars = TAIL_CHARS) {
    this.#tailChars = tailChars;
    this.#longStrings = longStrings;
  }

  /** Whether the agent's latest output was text, as against a tool call. */
  get endsWithText(): boolean {
    return !this.#paused;
  }

  /** Whether even an ordinary message or call could change what the `Outcome:` line says. */
  get isUnsettled(): boolean {
    return this.#wasCut || this.#mayDeclare || this.#declared?.outcome === 'finished';
  }

  addBlock(text: string, messageId?: string): void {
    if (!text.trim()) return;
    const continues = this.#wasCut;
    if (continues) {
      if (startsAfresh(text)) this.#addPiece('\n');
    } else {
      this.#endBlock();
      if (messageId === undefined || messageId !== this.#messageId) this.pause();
      if (!this.#paused) this.#keep('\n\n');
    }
    this.#write(text);
    this.#messageId = messageId;
    this.#isWhole = true;
    this.#wasCut = false;
    this.#mayDeclare = continues || LASTING_WORDS.some((word) => text.includes(word));
  }

  addDelta(text: string): void {
    if (this.#isWhole) this.#endBlock();
    this.#write(text);
  }

  /** The next block goes on where the last one stopped, as "ished" does after "Outcome: unfin". */
  noteCut(): void {
    this.#wasCut = this.#isWhole;
  }

  /** Appends text to the last message without scanning it for a summary or an `Outcome:` line. */
  appendUnscanned(text: string): void {
    this.#keep(`\n\n${text}`);
  }

  pause(): void {
    this.#endBlock();
    this.#paused = true;
  }

  /** The agent went back to work, so its word that it had finished no longer holds. */
  resumeWork(): void {
    if (this.#declared?.outcome === 'finished') this.#declared = undefined;
  }

  beginTurn(): void {
    this.pause();
    this.#declared = undefined;
    this.#variant = undefined;
    this.#tail = '';
  }

  read(): Pick<Reading, 'summary' | 'declared' | 'last_message'> {
    this.#endBlock();
    const summary = (this.#exact ?? this.#variant)?.read();
    const tail = this.#tail.slice(-this.#tailChars).replace(/^[\uDC00-\uDFFF]/, '');
    return {
      ...(summary && { summary }),
      ...(this.#declared && { declared: this.#declared }),
      last_message: tail.replaceAll('\r\n', '\n').trim(),
    };
  }

  #write(text: string): void {
    for (const piece of this.#longStrings.restore(text)) this.#addPiece(piece);
  }

  #addPiece(text: string): void {
    if (this.#paused && text.trim()) {
      this.#paused = false;
      this.#tail = '';
      this.#variant = undefined;
    }
    if (!this.#paused) this.#keep(text);
    this.#block ??= new TextBlock();
    this.#block.write(text);
  }

  #keep(text: string): void {
    this.#tail += text.slice(-this.#tailChars);
    if (this.#tail.length > 2 * this.#tailChars) this.#tail = this.#tail.slice(-this.#tailChars);
  }

  #endBlock(): void {
    const block = this.#block;
    if (!block) return;
    block.end();
    this.#exact = block.exact ?? this.#exact;
    this.#variant = block.variant ?? this.#variant;
    this.#declared = block.declared ?? this.#declared;
    this.#block = undefined;
    this.#isWhole = false;
    this.#wasCut = false;
    this.#mayDeclare = false;
  }
}

/** After a cut, a model may also go straight to its `Outcome:` line or its summary. */
function startsAfresh(text: string): boolean {
  const [line = ''] = text.split('\n', 1);
  return parseOutcomeLine(line)?.form === 'own' || parseHeading(line) !== undefined;
}
