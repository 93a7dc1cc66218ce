import { firstLine } from '../task/limits.ts';
import type { Todo } from './dialect.ts';
import { asAmount, asFields, asList, asString, type Fields } from './json.ts';

const MAX_TODOS = 100;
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
  /** By task number. A task that was just created goes by its call's id until the result names it. */
  readonly #open = new Map<string, string>();

  get open(): string[] {
    return [...this.#open.values()];
  }

  replace(todos: Todo[]): void {
    this.#open.clear();
    for (const [index, todo] of todos.entries()) if (todo.open) this.#add(`#${index}`, todo.text);
  }

  /** Takes any tool call, and says whether it was one that keeps the list. */
  call(id: string, name: string, input: unknown): boolean {
    const fields = asFields(input);
    const listField = LIST_FIELDS.get(name);
    if (listField) this.replace(asList(fields[listField]).map(asFields).map(parseTodo));
    else if (name === 'TaskCreate') this.#add(id, parseTodo(fields).text);
    else if (name === 'TaskUpdate') this.#update(fields);
    else return false;
    return true;
  }

  result(id: string, output: string, failed: boolean): void {
    const text = this.#open.get(id);
    if (text === undefined) return;
    this.#open.delete(id);
    if (!failed) this.#add(TASK_NUMBER.exec(output)?.[1] ?? `call ${id}`, text);
  }

  #update(task: Fields): void {
    const number = String(asString(task.taskId) ?? asAmount(task.taskId));
    const text = asString(task.subject) ?? this.#open.get(number);
    if (CLOSED.has(task.status)) this.#open.delete(number);
    else if (task.status || this.#open.has(number)) this.#add(number, text ?? `Task #${number}`);
  }

  #add(key: string, text: string): void {
    if (text.trim() && this.#open.size < MAX_TODOS) this.#open.set(key, firstLine(text));
  }
}

function parseTodo(todo: Fields): Todo {
  const text = asString(todo.content ?? todo.step ?? todo.subject ?? todo.description);
  return { text: text ?? '', open: !CLOSED.has(todo.status) };
}
