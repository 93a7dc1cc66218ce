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
  #messageId: string | undefined;
  /** The next words begin a new message. */
  #paused = true;
  readonly #longStrings: LongStrings;

  constructor(longStrings: LongStrings) {
    this.#longStrings = longStrings;
  }

  /** Whether the agent's latest output was text, as against a tool call. */
  get endsWithText(): boolean {
    return !this.#paused;
  }

  get claimsFinished(): boolean {
    return this.#declared?.outcome === 'finished';
  }

  addBlock(text: string, messageId?: string): void {
    if (!text.trim()) return;
    if (messageId === undefined || messageId !== this.#messageId) this.pause();
    this.#messageId = messageId;
    if (!this.#paused) this.#keep('\n\n');
    this.addDelta(text);
    this.#endBlock();
  }

  addDelta(text: string): void {
    for (const piece of this.#longStrings.restore(text)) this.#addPiece(piece);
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
    if (this.claimsFinished) this.#declared = undefined;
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
    const tail = this.#tail.slice(-TAIL_CHARS).replace(/^[\uDC00-\uDFFF]/, '');
    return {
      ...(summary && { summary }),
      ...(this.#declared && { declared: this.#declared }),
      last_message: tail.replaceAll('\r\n', '\n').trim(),
    };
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
    this.#tail += text.slice(-TAIL_CHARS);
    if (this.#tail.length > 2 * TAIL_CHARS) this.#tail = this.#tail.slice(-TAIL_CHARS);
  }

  #endBlock(): void {
    const block = this.#block;
    if (!block) return;
    block.end();
    this.#exact = block.exact ?? this.#exact;
    this.#variant = block.variant ?? this.#variant;
    this.#declared = block.declared ?? this.#declared;
    this.#block = undefined;
  }
}
