import {
  type Asked,
  byteLength,
  cutText,
  type Interaction,
  LIMITS,
  questionText,
} from '@debrief/shared/task';
import type { QuestionCall, ToolResult } from './dialect.ts';
import { asFields, asList, asString, type Fields } from './json.ts';
import { bounded } from './questions.ts';

/** Stands for the time in logs that record none. */
export const UNKNOWN_TIME = new Date(0).toISOString();

const MAX_OPEN = 16;
/** Roughly the stored size of an interaction's fields other than its text. */
const OVERHEAD_BYTES = 128;
/** The CLI refused the call itself, so the question was never put to anyone. */
const CALL_REFUSED = /<tool_use_error>|This call did not run|is unavailable in \w+ mode/;

interface Open extends QuestionCall {
  interaction: Interaction;
}

/** The questions, answers and follow-ups in a log. Past the size limit, the oldest are dropped. */
export class Dialogue {
  instructions: string | undefined;
  /** The last time that the log has named. */
  timestamp: string | undefined;
  readonly #history = new Map<Interaction, number>();
  #bytes = 0;
  #open: Open[] = [];
  #begun = false;

  get interactions(): Interaction[] {
    return [...this.#history.keys()];
  }

  get isAsking(): boolean {
    return this.#open.length > 0;
  }

  /** All that is asked and not answered, as one question. */
  get openQuestion(): Asked | undefined {
    const [first] = this.#open;
    const items = this.#open.flatMap((open) => open.question.items);
    return first && bounded({ ...first.question, items });
  }

  ask(call: QuestionCall): void {
    const { question } = call;
    this.#begun = true;
    if (this.#open.length >= MAX_OPEN || (question.id && this.#find(question.id))) return;
    const interaction = this.#append('question', questionText(question), question.id);
    this.#open.push({ ...call, interaction });
  }

  /** Asks, and withdraws the other calls that wait: the CLI will resume this one only. */
  askAlone({ question, waits }: QuestionCall): void {
    for (const open of this.#open) {
      if (open.waits && open.question.id !== question.id) this.#withdraw(open);
    }
    this.ask({ question, waits });
  }

  /** Takes a tool's result. Gives back the question, if that call was one and it failed. */
  settle({ id, output, failed }: ToolResult): Asked | undefined {
    const open = this.#find(id);
    if (!open) return undefined;
    if (CALL_REFUSED.test(output)) this.#withdraw(open);
    else if (failed) this.#close(open);
    else if (open.waits) this.#answer(open, output);
    return failed ? open.question : undefined;
  }

  /** A resumed run's log holds the answer but not the call, so the question may come with it. */
  answer(id: string, answers: Fields, question?: Asked): void {
    if (question) this.ask({ question, waits: true });
    const open = this.#find(id);
    if (open) this.#answer(open, Object.values(answers).map(answerText).join('\n'));
  }

  prompt(text: string | undefined): void {
    const [open] = this.#open;
    this.#open = [];
    if (text === undefined) return;
    if (open) this.#append('answer', text, open.question.id);
    else if (this.#begun) this.#append('follow_up', text);
    else this.instructions = cutText(text, LIMITS.instructions);
    this.#begun = true;
  }

  #find(id: string): Open | undefined {
    return this.#open.find((open) => open.question.id === id);
  }

  #answer(open: Open, text: string): void {
    this.#close(open);
    this.#append('answer', text, open.question.id);
  }

  #close(open: Open): void {
    this.#open = this.#open.filter((other) => other !== open);
  }

  #withdraw(open: Open): void {
    this.#close(open);
    this.#forget(open.interaction);
  }

  #append(type: Interaction['type'], text: string, tool_use_id?: string): Interaction {
    const time = Date.parse(this.timestamp ?? '');
    const interaction = {
      type,
      content: cutText(text),
      timestamp: Number.isNaN(time) ? UNKNOWN_TIME : new Date(time).toISOString(),
      ...(tool_use_id && { tool_use_id }),
    };
    const bytes = byteLength(interaction.content + (tool_use_id ?? '')) + OVERHEAD_BYTES;
    this.#history.set(interaction, bytes);
    this.#bytes += bytes;
    for (const oldest of this.#history.keys()) {
      if (this.#bytes <= LIMITS.interactions) break;
      this.#forget(oldest);
    }
    return interaction;
  }

  #forget(interaction: Interaction): void {
    this.#bytes -= this.#history.get(interaction) ?? 0;
    this.#history.delete(interaction);
  }
}

/** Claude gives a string or a list for each item, Codex `{answers: [...]}`. */
function answerText(answer: unknown): string {
  const choices = asList(asFields(answer).answers ?? answer);
  return asString(answer) ?? choices.flatMap((choice) => asString(choice) ?? []).join(', ');
}
