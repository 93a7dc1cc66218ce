// A conditional `PUT`, as RFC 9110 defines it, so that one save does not silently undo another.
import { z } from 'zod';
import { ProblemError } from '../http/problem.ts';

export const preconditionHeaders = z.object({
  'if-match': z
    .string()
    .optional()
    .describe('The `ETag` of an earlier reply. The project must not have been stored since.'),
  'if-none-match': z.string().optional().describe('With `*`, the project must not exist yet.'),
});

export function etagOf(version: string): string {
  return `"${version}"`;
}

/** `version` is that of the stored project, if there is one. */
export function checkPreconditions(
  { 'if-match': required, 'if-none-match': excluded }: z.infer<typeof preconditionHeaders>,
  name: string,
  version: string | undefined,
): void {
  // A proxy that compresses a reply turns its tag "v" into W/"v" or "v-gzip", which must still match.
  const matches = (tags: string): boolean =>
    version !== undefined && (tags === '*' || tags.includes(version));
  if (required !== undefined && !matches(required)) {
    throw new ProblemError(
      'precondition_failed',
      `The project ${name} has been changed or deleted since it was read. Read it again, and repeat your edit.`,
    );
  }
  if (excluded !== undefined && matches(excluded)) {
    throw new ProblemError(
      'precondition_failed',
      `A project is already called ${name}. Choose another name, or edit that one.`,
    );
  }
}
