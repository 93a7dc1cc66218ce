import type { Activity } from '@debrief/shared/client';

/** Text is joined up to about this length, so that no one row is slow to draw. */
const ROW_CHARS = 4000;
const CUT_CHARS = 20_000;
/** A run may print a gigabyte. Past this much, the oldest rows are let go. */
const KEPT_CHARS = 40_000_000;
const ROW_OVERHEAD = 100;

export interface ToolRow {
  kind: 'tool';
  name: string;
  /** The argument that says most about the call, such as its command or path. */
  gist: string;
  input: string;
  result?: { output: string; failed: boolean };
}

type Content =
  | { kind: 'run'; run: number }
  | { kind: 'text' | 'subagent' | 'stderr'; text: string; run: number }
  | ToolRow;

export type Row = Content & { key: number };

/** Folds a task's events into the rows that a person reads. Rows are replaced, never changed. */
export class ActivityLog {
  #rows: Row[] = [];
  /** The key of each tool call that has no result yet. */
  readonly #openCalls = new Map<string, number>();
  #dropped = 0;
  #chars = 0;
  #run = 0;

  rows(): Row[] {
    return [...this.#rows];
  }

  add({ event, data }: Activity): void {
    if (data.run !== this.#run) {
      this.#run = data.run;
      this.#append({ kind: 'run', run: data.run });
    }
    if (event === 'text') this.#write(data.main ? 'text' : 'subagent', data.text, data.delta);
    else if (event === 'stderr') this.#write('stderr', data.text, true);
    else if (event === 'tool_call') this.#call(data.id, data.name, data.input);
    else this.#settle(data.id, { output: cut(data.output), failed: data.failed });
    if (this.#chars > KEPT_CHARS) this.#dropOldest();
  }

  #write(kind: 'text' | 'subagent' | 'stderr', text: string, continues = false): void {
    const last = this.#rows.at(-1);
    if (continues && last?.kind === kind && hasRoom(last.text, text)) {
      this.#replace(last, { ...last, text: last.text + text });
    } else if (text.trim()) {
      this.#append({ kind, text: cut(text), run: this.#run });
    }
  }

  #call(id: string, name: string, input: unknown): void {
    const text = typeof input === 'string' ? input : JSON.stringify(input ?? {}, null, 2);
    this.#openCalls.set(
      id,
      this.#append({ kind: 'tool', name, gist: gistOf(input), input: cut(text) }),
    );
  }

  #settle(id: string, result: ToolRow['result']): void {
    const call = this.#rows[(this.#openCalls.get(id) ?? -1) - this.#dropped];
    this.#openCalls.delete(id);
    if (call?.kind === 'tool') this.#replace(call, { ...call, result });
    else this.#append({ kind: 'tool', name: 'Result', gist: '', input: '', result });
  }

  #append(content: Content): number {
    const key = this.#dropped + this.#rows.length;
    this.#rows.push({ ...content, key });
    this.#chars += sizeOf(content);
    return key;
  }

  #replace(old: Row, row: Row): void {
    this.#rows[row.key - this.#dropped] = row;
    this.#chars += sizeOf(row) - sizeOf(old);
  }

  #dropOldest(): void {
    const oldest = this.#rows.splice(0, Math.ceil(this.#rows.length / 4));
    this.#dropped += oldest.length;
    for (const row of oldest) this.#chars -= sizeOf(row);
  }
}

/** A row that has reached its size limit still takes text up to the next line break. */
function hasRoom(row: string, more: string): boolean {
  if (row.length + more.length > CUT_CHARS) return false;
  return row.length < ROW_CHARS || !row.endsWith('\n');
}

function cut(text: string): string {
  if (text.length <= CUT_CHARS) return text;
  // A slice would keep the whole of its source in memory.
  return structuredClone(`${text.slice(0, CUT_CHARS)}\n[cut: the whole text is in the run's log]`);
}

function gistOf(input: unknown): string {
  const values: unknown[] = typeof input === 'object' && input ? Object.values(input) : [input];
  return structuredClone(values.find((value) => typeof value === 'string')?.slice(0, 200) ?? '');
}

function sizeOf(row: Content): number {
  if (row.kind === 'run') return ROW_OVERHEAD;
  if (row.kind !== 'tool') return ROW_OVERHEAD + row.text.length;
  return ROW_OVERHEAD + row.input.length + (row.result?.output.length ?? 0);
}
