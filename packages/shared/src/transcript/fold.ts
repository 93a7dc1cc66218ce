import { type Asked, type Ending, questionText } from '../task/ending.ts';
import { firstLine } from '../task/limits.ts';
import type { Entry, LogEvent, Trouble } from './dialect.ts';
import { Dialogue } from './dialogue.ts';
import type { AgentEvent, Reading } from './events.ts';
import { NO_RESULT, toFailure } from './failure.ts';
import { questionInCall } from './questions.ts';
import { Speech } from './speech.ts';
import { TodoList } from './todos.ts';
import { Meter } from './usage.ts';

const MAX_DENIED = 50;
const MAX_BACKGROUND = 1000;

type Result = { failed: false } | { failed: true; trouble: Trouble; earlier: Trouble };

/** Folds a log's entries into its reading. The ending and the evidence are the last turn's. */
export class Fold {
  sessionId: string | undefined;
  readonly #speech = new Speech();
  readonly #dialogue = new Dialogue();
  readonly #todos = new TodoList();
  readonly #meter = new Meter();
  readonly #denied = new Set<string>();
  #background = new Set<string>();
  #result: Result | undefined;
  #trouble: Trouble = {};
  #maybeAsked: Asked | undefined;

  get settled(): boolean {
    return this.#result !== undefined && this.#background.size === 0;
  }

  add(entry: Entry): void {
    if (entry.nested) return;
    this.sessionId = entry.session_id || this.sessionId;
    this.#dialogue.timestamp = entry.timestamp ?? this.#dialogue.timestamp;
    for (const event of entry.events) this.#apply(event, entry);
  }

  read(): Reading {
    const { instructions, interactions } = this.#dialogue;
    return {
      ending: this.#ending(),
      ...(this.sessionId && { session_id: this.sessionId }),
      ...this.#speech.read(),
      ...(instructions && { instructions }),
      interactions,
      ...this.#meter.read(),
      open_todos: this.#todos.open,
      denied_tools: [...this.#denied],
    };
  }

  /** An open question comes first: whatever happened after it, it must reach the user. */
  #ending(): Ending {
    const question = this.#dialogue.openQuestion;
    if (question) return { outcome: 'question', question };
    const result = this.#result;
    if (!result) return NO_RESULT;
    if (!result.failed) return { outcome: 'completed' };
    return toFailure(result.trouble, result.earlier, new Date());
  }

  #apply(event: LogEvent, entry: Entry): void {
    switch (event.type) {
      case 'working':
        return this.#goOn();
      case 'prompt':
        return this.#beginTurn(event.text);
      case 'text':
        this.#goOn();
        if (event.delta) return this.#speech.sayDelta(event.text);
        return this.#speech.sayBlock(event.text, entry.message_id);
      case 'recap':
        if (!this.#speech.hasLastWord) this.#speech.sayBlock(event.text);
        return;
      case 'tool_call':
        return this.#call(event);
      case 'tool_result':
        return this.#return(event);
      case 'asked':
        return this.#dialogue.park(event.question);
      case 'maybe_asked':
        this.#maybeAsked = event.question;
        return;
      case 'answered':
        return this.#dialogue.answer(event.id, event.answers, event.question);
      case 'todos':
        return this.#todos.replace(event.todos);
      case 'denied':
        if (event.tool && this.#denied.size < MAX_DENIED) this.#denied.add(firstLine(event.tool));
        return;
      case 'usage':
        return this.#meter.report(event.usage, event.running);
      case 'background':
        this.#background = new Set(event.tasks);
        return;
      case 'background_task':
        if (!event.running) this.#background.delete(event.id);
        else if (this.#background.size < MAX_BACKGROUND) this.#background.add(event.id);
        return;
      case 'trouble':
        this.#trouble = { resets_at: this.#trouble.resets_at, ...event.trouble };
        return;
      case 'completed':
        // Only new work undoes a failure; some logs close a failed turn like any other.
        this.#result ??= { failed: false };
        this.#trouble = {};
        this.#maybeAsked = undefined;
        return;
      case 'failed':
        this.#result = { failed: true, trouble: event.trouble, earlier: this.#trouble };
        this.#trouble = { ...this.#trouble, message: event.trouble.message };
        return;
    }
  }

  #goOn(): void {
    this.#result = undefined;
    if (this.#maybeAsked) this.#dialogue.ask({ question: this.#maybeAsked, waits: false });
    this.#maybeAsked = undefined;
  }

  #beginTurn(prompt: string | undefined): void {
    this.#goOn();
    this.#dialogue.prompt(prompt);
    this.#speech.beginTurn();
    this.#todos.replace([]);
    this.#denied.clear();
    this.#trouble = {};
  }

  #call({ id, name, input }: Extract<AgentEvent, { type: 'tool_call' }>): void {
    this.#goOn();
    this.#trouble = {};
    this.#speech.pause();
    const call = questionInCall(id, name, input);
    if (call) this.#dialogue.ask(call);
    if (!this.#todos.call(id, name, input)) this.#speech.resumeWork();
  }

  #return({ id, output, failed }: Extract<AgentEvent, { type: 'tool_result' }>): void {
    this.#todos.result(id, output, failed);
    const refused = this.#dialogue.settle(id, output, failed);
    // If the agent says no more, its question can still reach the user as prose.
    if (refused) this.#speech.postscript(questionText(refused));
  }
}
