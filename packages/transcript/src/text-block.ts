import { cutText, LIMITS } from '@debrief/shared/task';
import type { DeclaredOutcome } from './reading.ts';
import { CANDIDATE, closesFence, fenceOpenedBy, parseHeading } from './markers.ts';
import { Declarations } from './outcome.ts';

/** One character over the limit, so that `cutText` sees the overflow and adds its "[cut]" note. */
const KEPT_CHARS = LIMITS.message + 1;
const NOT_BLANK = /\S/g;

/** The text under a heading: as much of it as a summary can hold. */
class Section {
  #text = '';
  #overflows = false;

  append(text: string): void {
    if (this.#overflows) return;
    const piece = this.#text ? text : text.trimStart();
    const room = KEPT_CHARS - this.#text.length;
    this.#text += piece.slice(0, room);
    this.#overflows = piece.slice(room).trim() !== '';
  }

  read(): string {
    return cutText(this.#overflows ? this.#text : this.#text.trimEnd());
  }
}

/** Scans one text block, which may come in any number of pieces and be of any size. */
export class TextBlock {
  /** Under the last `## Summary`. */
  exact: Section | undefined;
  /** Under the last variant of that heading, such as `Summary:`. */
  variant: Section | undefined;
  readonly #declarations = new Declarations();
  #fence: string | undefined;
  #unended = '';

  get declared(): DeclaredOutcome | undefined {
    return this.#declarations.declared;
  }

  write(text: string): void {
    // Scanning copies its input, so a huge block is taken a piece at a time.
    for (let at = 0; at < text.length; at += KEPT_CHARS) {
      const piece = text.slice(at, at + KEPT_CHARS);
      const end = piece.lastIndexOf('\n') + 1;
      if (end > 0) {
        this.#scan(this.#unended + piece.slice(0, end));
        this.#unended = '';
      }
      if (this.#unended.length <= 2 * KEPT_CHARS) this.#unended += piece.slice(end);
    }
  }

  end(): void {
    if (this.#unended) this.write('\n');
  }

  /** Takes whole lines, and looks only at those that could matter. */
  #scan(raw: string): void {
    const lines = `\n${raw.replaceAll('\r\n', '\n')}`;
    let done = 1;
    for (;;) {
      const pattern = this.#declarations.awaitsValue ? NOT_BLANK : CANDIDATE;
      pattern.lastIndex = done - 1;
      const found = pattern.exec(lines);
      if (!found) break;
      const start = lines.lastIndexOf('\n', found.index) + 1;
      this.#append(lines.slice(done, start));
      done = lines.indexOf('\n', start) + 1;
      this.#take(lines.slice(start, done));
    }
    this.#append(lines.slice(done));
  }

  #take(line: string): void {
    if (this.#declarations.take(line, this.#fence !== undefined)) return;
    if (this.#fence) {
      if (closesFence(line, this.#fence)) {
        this.#fence = undefined;
        this.#declarations.closeFence();
      }
      this.#append(line);
      return;
    }
    this.#fence = fenceOpenedBy(line);
    this.#append(line);

    const heading = parseHeading(line);
    if (!heading) return;
    const section = new Section();
    section.append(heading.rest);
    this[heading.exact ? 'exact' : 'variant'] = section;
  }

  #append(text: string): void {
    this.exact?.append(text);
    this.variant?.append(text);
  }
}
