/** A fault that the user can mend. Its message names the cause and the fix, and is shown bare. */
export class UserError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` carries this `code`, as Node's system errors and the MongoDB driver's do. */
export function hasCode(error: unknown, code: string | number): boolean {
  return typeof error === 'object' && error !== null && 'code' in error && error.code === code;
}
