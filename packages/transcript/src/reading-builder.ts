import { type Asked, type Ending, firstLine, questionText } from '@debrief/shared/task';
import type { Entry, LogEvent, Text, ToolCall, ToolResult, ErrorReport } from './dialect.ts';
import { Dialogue } from './dialogue.ts';
import type { Reading } from './reading.ts';
import { NO_RESULT, toFailure } from './failure.ts';
import { LongStrings } from './long-strings.ts';
import { questionInCall } from './questions.ts';
import { AgentMessages } from './messages.ts';
import { TodoList } from './todos.ts';
import { UsageTotals } from './usage.ts';

const MAX_DENIED = 50;
const MAX_BACKGROUND = 1000;

type Result = { failed: false } | { failed: true; report: ErrorReport; earlier?: ErrorReport };

/**
 * Builds a `Reading` from a log's entries, in order. The ending and evidence are the last turn's.
 */
export class ReadingBuilder {
  sessionId: string | undefined;
  readonly longStrings = new LongStrings();
  readonly #messages: AgentMessages;
  readonly #dialogue = new Dialogue();
  readonly #todos = new TodoList();
  #wroteTodos = false;
  readonly #usage = new UsageTotals();
  readonly #denied = new Set<string>();
  #background = new Set<string>();
  #result: Result | undefined;
  #lastError: ErrorReport | undefined;
  /** The last thing in the log is an error that the CLI did not say it would get over. */
  #stopped = false;
  #maybeAsked: Asked | undefined;
  #hasStarted = false;

  constructor(messageChars?: number) {
    this.#messages = new AgentMessages(this.longStrings, messageChars);
  }

  get settled(): boolean {
    return this.#result !== undefined && this.#background.size === 0;
  }

  /**
   * Whether the next tool result must be parsed: it may answer a question, or number a to-do item.
   * A resumed run's log starts with the result of a call from the run before.
   */
  get awaitsOutput(): boolean {
    return !this.#hasStarted || this.#dialogue.isAsking || this.#todos.awaitsNumber;
  }

  /**
   * Whether ordinary messages and calls can be skipped. Not after `Outcome: finished`, for example,
   * which a further tool call withdraws.
   */
  get canSkipRoutine(): boolean {
    const pending = this.#maybeAsked ?? this.#lastError;
    return !this.awaitsOutput && !pending && !this.#messages.isUnsettled;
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
      ...this.#messages.read(),
      ...(instructions && { instructions }),
      interactions,
      ...this.#usage.read(),
      open_todos: this.#todos.open,
      ...(this.#wroteTodos && { kept_todos: true }),
      denied_tools: [...this.#denied],
    };
  }

  /** An open question comes first: whatever happened after it, it must reach the user. */
  #ending(): Ending {
    const question = this.#dialogue.openQuestion;
    if (question) return { outcome: 'question', question };
    const result = this.#result;
    if (!result) return this.#stopped ? toFailure({}, this.#lastError) : NO_RESULT;
    if (!result.failed) return { outcome: 'completed' };
    return toFailure(result.report, result.earlier);
  }

  #apply(event: LogEvent, entry: Entry): void {
    switch (event.type) {
      case 'working':
        return this.#noteActivity();
      case 'prompt':
        return this.#beginTurn(event.text);
      case 'text':
        return entry.synthetic ? undefined : this.#addText(event, entry.message_id);
      case 'recap':
        if (!this.#messages.endsWithText) this.#messages.addBlock(event.text);
        return;
      case 'cut':
        return this.#messages.noteCut();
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
        this.#wroteTodos = true;
        return this.#todos.replace(event.todos);
      case 'denied':
        if (event.tool && this.#denied.size < MAX_DENIED) this.#denied.add(firstLine(event.tool));
        return;
      case 'usage':
        return this.#usage.report(event.usage, event.running);
      case 'background':
        this.#background = new Set(event.tasks);
        return;
      case 'background_task':
        if (!event.running) this.#background.delete(event.id);
        else if (this.#background.size < MAX_BACKGROUND) this.#background.add(event.id);
        return;
      case 'error': {
        const { resets_at, model_only } = this.#lastError ?? {};
        this.#lastError = { resets_at, model_only, ...event.report };
        this.#stopped = !event.recoverable;
        return;
      }
      case 'completed':
        // Some logs print "turn completed" after a failed turn too, so this keeps an earlier
        // failure.
        this.#result ??= { failed: false };
        this.#lastError = undefined;
        this.#maybeAsked = undefined;
        return;
      case 'failed':
        this.#result = { failed: true, report: event.report, earlier: this.#lastError };
        return;
    }
  }

  #noteActivity(): void {
    this.#result = undefined;
    this.#stopped = false;
    if (this.#maybeAsked) this.#dialogue.ask({ question: this.#maybeAsked, waits: false });
    this.#maybeAsked = undefined;
  }

  #beginTurn(prompt: string | undefined): void {
    this.#noteActivity();
    this.#dialogue.prompt(prompt);
    this.#messages.beginTurn();
    this.#todos.replace([]);
    this.#denied.clear();
    this.#lastError = undefined;
  }

  #addText({ text, delta }: Text, messageId: string | undefined): void {
    this.#noteActivity();
    if (delta) this.#messages.addDelta(text);
    else this.#messages.addBlock(text, messageId);
    this.#hasStarted = true;
  }

  #call(call: ToolCall): void {
    this.#noteActivity();
    this.#lastError = undefined;
    this.#messages.pause();
    const asked = questionInCall(call);
    if (asked) this.#dialogue.ask(asked);
    if (this.#todos.call(call)) this.#wroteTodos = true;
    else this.#messages.resumeWork();
    this.#hasStarted = true;
  }

  #return(result: ToolResult): void {
    this.#todos.result(result);
    const refused = this.#dialogue.settle(result);
    // The question tool failed. Adding the question to the last message lets the user still see it.
    if (refused) this.#messages.appendUnscanned(questionText(refused));
  }
}
