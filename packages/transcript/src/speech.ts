import { Block } from './block.ts';
import type { DeclaredOutcome, Reading } from './events.ts';
import type { LongStrings } from './long-strings.ts';

const TAIL_CHARS = 16 * 1024;

/** What the main agent has said: its summary, its `Outcome:` line and its last message. */
export class Speech {
  #exact: Block['exact'];
  /** In the last message only. */
  #drifted: Block['drifted'];
  #declared: DeclaredOutcome | undefined;
  #tail = '';
  /** The block that further deltas belong to. */
  #block: Block | undefined;
  #messageId: string | undefined;
  /** The next words begin a new message. */
  #paused = true;
  readonly #longStrings: LongStrings;

  constructor(longStrings: LongStrings) {
    this.#longStrings = longStrings;
  }

  /** Whether words are the last thing that came from the agent. */
  get hasLastWord(): boolean {
    return !this.#paused;
  }

  get claimsFinished(): boolean {
    return this.#declared?.outcome === 'finished';
  }

  sayBlock(text: string, messageId?: string): void {
    if (!text.trim()) return;
    if (messageId === undefined || messageId !== this.#messageId) this.pause();
    this.#messageId = messageId;
    if (!this.#paused) this.#keep('\n\n');
    this.sayDelta(text);
    this.#endBlock();
  }

  sayDelta(text: string): void {
    for (const piece of this.#longStrings.restore(text)) this.#sayPiece(piece);
  }

  /** Adds to the last message what the agent meant the user to read, but which is not its prose. */
  postscript(text: string): void {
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
    this.#drifted = undefined;
    this.#tail = '';
  }

  read(): Pick<Reading, 'summary' | 'declared' | 'last_message'> {
    this.#endBlock();
    const summary = (this.#exact ?? this.#drifted)?.read();
    const tail = this.#tail.slice(-TAIL_CHARS).replace(/^[\uDC00-\uDFFF]/, '');
    return {
      ...(summary && { summary }),
      ...(this.#declared && { declared: this.#declared }),
      last_message: tail.replaceAll('\r\n', '\n').trim(),
    };
  }

  #sayPiece(text: string): void {
    if (this.#paused && text.trim()) {
      this.#paused = false;
      this.#tail = '';
      this.#drifted = undefined;
    }
    if (!this.#paused) this.#keep(text);
    this.#block ??= new Block();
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
    this.#drifted = block.drifted ?? this.#drifted;
    this.#declared = block.declared ?? this.#declared;
    this.#block = undefined;
  }
}
