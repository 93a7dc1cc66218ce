// How agents without a question tool of their own ask: by a file, or by the MCP tool that fills one.
import { createReadStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { type Asked, LIMITS, type QuestionItem } from '@debrief/shared/task';
import { decodeText } from '@debrief/shared/util';
import { z } from 'zod';
import { programCommand } from '../processes/programs.ts';
import { parseAs, readRecords } from './files.ts';

const optionSchema = z.union([
  z.union([z.string(), z.number(), z.boolean()]).transform((label) => ({ label: String(label) })),
  z.object({ label: z.string(), description: z.string().optional() }),
]);

const itemSchema = z
  .object({ question: z.string().trim().min(1), options: z.array(optionSchema).catch([]) })
  .transform((item): QuestionItem => ({ ...item, multi_select: false }));

export function toAsked(items: QuestionItem[]): Asked | undefined {
  return items.length > 0 ? { items } : undefined;
}

/** Reads `{"question": "…", "options": ["…"]}` or plain text. A missing or blank file asks nothing. */
export async function readQuestionFile(path: string): Promise<Asked | undefined> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  const text = decodeText(await buffer(createReadStream(path, { end: LIMITS.body }))).trim();
  if (text === '') return undefined;
  return toAsked([
    parseAs(itemSchema, text) ?? { question: text, options: [], multi_select: false },
  ]);
}

export interface AskServer {
  /** How a CLI starts the server. */
  launch: { command: string; args: string[] };
  /** One item for each call of the tool in this turn. */
  questions(): Promise<QuestionItem[]>;
}

export function askServer(scratch: string): AskServer {
  const calls = join(scratch, 'questions.jsonl');
  const [command, program] = programCommand('ask-mcp');
  return {
    launch: { command, args: [program, calls] },
    questions: () => readRecords(calls, itemSchema),
  };
}

/** Each CLI has its own way to spell the tool's name. */
export function howToAskByTool(toolName: string): string {
  return `call the tool \`${toolName}\` with the \`question\` and, where they help, a few short \`options\`. Then end your turn at once, with no summary: the answer comes as the next message.`;
}
