// What a task gives back: its agent's last message, a JSON value, and files.
import { z } from 'zod';
import { byteLength, formatBytes, KB, MB } from '../task/limits.ts';

/** In bytes, but for `message`, which is in characters. */
export const RESULT_LIMITS = {
  schema: 64 * KB,
  json: 4 * MB,
  message: 16 * MB,
  file: 25 * MB,
  /** All of a task's files together. */
  files: 256 * MB,
} as const;

export const jsonSchemaSchema = z.record(z.string(), z.unknown());
export type JsonSchema = z.infer<typeof jsonSchemaSchema>;

/** Whether it is a sound JSON Schema is told by `findSchemaFault`, which needs a thread. */
export const resultSchemaField = jsonSchemaSchema
  .refine(
    isSmallEnough,
    `is over the limit of ${formatBytes(RESULT_LIMITS.schema)}, or too deeply nested. Shorten it`,
  )
  .describe('A JSON Schema that the result which the agent writes must fit.');

export const resultSchema = z
  .object({
    message: z.string().describe("The agent's whole last message. Empty before a run has ended."),
    json: z.unknown().describe('What it wrote to `DEBRIEF_RESULT_FILE`, or null.'),
    files: z.array(z.object({ path: z.string(), size: z.int() })),
  })
  .meta({ id: 'Result' });
export type Result = z.infer<typeof resultSchema>;

/** A line of a stored result's index. Without `offset`, the file was past a limit and is not kept. */
export const indexSchema = z.array(
  z.object({ path: z.string(), size: z.int(), offset: z.int().optional() }),
);
export type ResultIndex = z.infer<typeof indexSchema>;

function isSmallEnough(schema: JsonSchema): boolean {
  try {
    return byteLength(JSON.stringify(schema)) <= RESULT_LIMITS.schema;
  } catch {
    // Thousands of nested objects overflow the stack.
    return false;
  }
}
