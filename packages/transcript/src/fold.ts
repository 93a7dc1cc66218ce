import { type Asked, type Ending, firstLine, questionText } from '@debrief/shared/task';
import type { Entry, LogEvent, Text, ToolCall, ToolResult, Trouble } from './dialect.ts';
import { Dialogue } from './dialogue.ts';
import type { Reading } from './events.ts';
import { NO_RESULT, toFailure } from './failure.ts';
import { LongStrings } from './long-strings.ts';
import { questionInCall } from './questions.ts';
import { Speech } from './speech.ts';
import { TodoList } from './todos.ts';
import { Meter } from './usage.ts';

const MAX_DENIED = 50;
const MAX_BACKGROUND = 1000;

type Result = { failed: false } | { failed: true; trouble: Trouble; earlier?: Trouble };

/** Folds a log's entries into its reading. The ending and the evidence are the last turn's. */
export class Fold {
  sessionId: string | undefined;
  readonly longStrings = new LongStrings();
  readonly #speech = new Speech(this.longStrings);
  readonly #dialogue = new Dialogue();
  readonly #todos = new TodoList();
  #keptTodos = false;
  readonly #meter = new Meter();
  readonly #denied = new Set<string>();
  #background = new Set<string>();
  #result: Result | undefined;
  #trouble: Trouble | undefined;
  /** The last thing in the log is an error that the CLI did not say it would get over. */
  #stopped = false;
  #maybeAsked: Asked | undefined;
  #underWay = false;

  get settled(): boolean {
    return this.#result !== undefined && this.#background.size === 0;
  }

  /** A tool's output could change the reading. A resumed run opens with an earlier call's. */
  get awaitsOutput(): boolean {
    return !this.#underWay || this.#dialogue.isAsking || this.#todos.awaitsNumber;
  }

  /** Nothing is pending that a routine step would confirm or undo. */
  get isSteady(): boolean {
    const pending = this.#maybeAsked ?? this.#trouble;
    return !this.awaitsOutput && !pending && !this.#speech.claimsFinished;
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
      ...(this.#keptTodos && { kept_todos: true }),
      denied_tools: [...this.#denied],
    };
  }

  /** An open question comes first: whatever happened after it, it must reach the user. */
  #ending(): Ending {
    const question = this.#dialogue.openQuestion;
    if (question) return { outcome: 'question', question };
    const result = this.#result;
    if (!result) return this.#stopped ? toFailure({}, this.#trouble) : NO_RESULT;
    if (!result.failed) return { outcome: 'completed' };
    return toFailure(result.trouble, result.earlier);
  }

  #apply(event: LogEvent, entry: Entry): void {
    switch (event.type) {
      case 'working':
        return this.#goOn();
      case 'prompt':
        return this.#beginTurn(event.text);
      case 'text':
        return entry.synthetic ? undefined : this.#say(event, entry.message_id);
      case 'recap':
        if (!this.#speech.hasLastWord) this.#speech.sayBlock(event.text);
        return;
      case 'tool_call':
        return this.#call(event);
      case 'tool_result':
        return this.#return(event);
      case 'asked':
        return this.#dialogue.askAlone(event);
      case 'maybe_asked':
        this.#maybeAsked = event.question;
        return;
      case 'answered':
        return this.#dialogue.answer(event.id, event.answers, event.question);
      case 'todos':
        this.#keptTodos = true;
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
        this.#trouble = { resets_at: this.#trouble?.resets_at, ...event.trouble };
        this.#stopped = !event.passing;
        return;
      case 'completed':
        // Only new work undoes a failure; some logs close a failed turn like any other.
        this.#result ??= { failed: false };
        this.#trouble = undefined;
        this.#maybeAsked = undefined;
        return;
      case 'failed':
        this.#result = { failed: true, trouble: event.trouble, earlier: this.#trouble };
        return;
    }
  }

  #goOn(): void {
    this.#result = undefined;
    this.#stopped = false;
    if (this.#maybeAsked) this.#dialogue.ask({ question: this.#maybeAsked, waits: false });
    this.#maybeAsked = undefined;
  }

  #beginTurn(prompt: string | undefined): void {
    this.#goOn();
    this.#dialogue.prompt(prompt);
    this.#speech.beginTurn();
    this.#todos.replace([]);
    this.#denied.clear();
    this.#trouble = undefined;
  }

  #say({ text, delta }: Text, messageId: string | undefined): void {
    this.#goOn();
    if (delta) this.#speech.sayDelta(text);
    else this.#speech.sayBlock(text, messageId);
    this.#underWay = true;
  }

  #call(call: ToolCall): void {
    this.#goOn();
    this.#trouble = undefined;
    this.#speech.pause();
    const asked = questionInCall(call);
    if (asked) this.#dialogue.ask(asked);
    if (this.#todos.call(call)) this.#keptTodos = true;
    else this.#speech.resumeWork();
    this.#underWay = true;
  }

  #return(result: ToolResult): void {
    this.#todos.result(result);
    const refused = this.#dialogue.settle(result);
    // If the agent says no more, its question can still reach the user as prose.
    if (refused) this.#speech.postscript(questionText(refused));
  }
}
