import { firstLine } from '@debrief/shared/task';
import type { Todo, ToolCall, ToolResult } from './dialect.ts';
import { asAmount, asFields, asList, asString, type Fields } from './json.ts';

const MAX_TODOS = 100;
const MAX_KEY_CHARS = 256;
const CLOSED = new Set<unknown>(['completed', 'cancelled', 'deleted']);
const TASK_NUMBER = /^Task #(\w{1,32}) created/;

/** The tools that write the whole list at once, and the field that holds it. */
const LIST_FIELDS = new Map([
  ['TodoWrite', 'todos'],
  ['write_todos', 'todos'],
  ['update_plan', 'plan'],
]);

/** The items that are still open on the agent's own to-do list. */
export class TodoList {
  /** By task number. A new task goes by its call's id until the result gives its number. */
  readonly #open = new Map<string, string>();
  readonly #unnumbered = new Set<string>();
  /** Task numbers by call id. A transcript may save a call's result before the call itself. */
  readonly #early = new Map<string, string>();

  get awaitsNumber(): boolean {
    return this.#unnumbered.size > 0;
  }

  get open(): string[] {
    return [...this.#open.values()];
  }

  replace(todos: Todo[]): void {
    this.#open.clear();
    this.#unnumbered.clear();
    this.#early.clear();
    for (const [index, todo] of todos.entries()) if (todo.open) this.#add(`#${index}`, todo.text);
  }

  /** Takes any tool call, and says whether it was one that keeps the list. */
  call({ id, name, input }: ToolCall): boolean {
    const fields = asFields(input);
    const listField = LIST_FIELDS.get(name);
    if (listField) this.replace(asList(fields[listField]).map(asFields).map(parseTodo));
    else if (name === 'TaskCreate') this.#create(id, fields);
    else if (name === 'TaskUpdate') this.#update(fields);
    else return false;
    return true;
  }

  result({ id, output, failed }: ToolResult): void {
    const number = TASK_NUMBER.exec(output)?.[1];
    const text = this.#open.get(id);
    if (text !== undefined && this.#unnumbered.delete(id)) {
      this.#open.delete(id);
      if (!failed) this.#add(number ?? `call ${id}`, text);
    } else if (number && this.#early.size < MAX_TODOS && id.length <= MAX_KEY_CHARS) {
      this.#early.set(id, number);
    }
  }

  #create(id: string, task: Fields): void {
    this.#add(this.#early.get(id) ?? id, parseTodo(task).text);
    if (!this.#early.delete(id) && this.#open.has(id)) this.#unnumbered.add(id);
  }

  #update(task: Fields): void {
    const number = String(asString(task.taskId) ?? asAmount(task.taskId));
    const text = asString(task.subject) ?? this.#open.get(number);
    if (CLOSED.has(task.status)) this.#open.delete(number);
    else if (task.status || this.#open.has(number)) this.#add(number, text ?? `Task #${number}`);
  }

  #add(key: string, text: string): void {
    const fits = this.#open.size < MAX_TODOS && key.length <= MAX_KEY_CHARS;
    if (fits && text.trim()) this.#open.set(key, firstLine(text));
  }
}

function parseTodo(todo: Fields): Todo {
  const text = asString(todo.content ?? todo.step ?? todo.subject ?? todo.description);
  return { text: text ?? '', open: !CLOSED.has(todo.status) };
}
