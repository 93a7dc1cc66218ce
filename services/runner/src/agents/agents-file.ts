import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { decodeTextStrictly, messageOf, UserError } from '@debrief/shared/util';
import { agentTypeSchema, BUILT_IN_AGENTS, formatSchema } from '@debrief/shared/fleet';
import stripJsonComments from 'strip-json-comments';
import { z } from 'zod';
import { acpAdapter } from './acp/adapter.ts';
import { type AgentAdapter, isCli } from './adapter.ts';
import { commandAdapter } from './command.ts';

const ENTRY = '{"command": ["program", "argument"], "format": "text"}';

const FORMATS = formatSchema.exclude(['acp']).options;

const typeSchema = agentTypeSchema.refine(
  // People had commands called opencode before it was built in.
  (type) => type === 'opencode' || !Object.hasOwn(BUILT_IN_AGENTS, type),
  'is a built-in type. Give your command another name',
);

const word = z
  .string('must be a string')
  .refine((value) => !value.includes('\0'), 'must not contain a NUL character');

const keyword = word.trim().toLowerCase();

const entrySchema = z.strictObject(
  {
    command: z.tuple(
      [word.min(1, 'must name a program')],
      word,
      'must be a list such as ["program", "argument"]',
    ),
    format: keyword.pipe(z.enum(FORMATS, `must be one of ${FORMATS.join(', ')}`)).default('text'),
    protocol: keyword.pipe(z.literal('acp', 'must be "acp", or left out')).optional(),
  },
  { error: ({ code }) => (code === 'invalid_type' ? `must look like ${ENTRY}` : undefined) },
);

const fileSchema = z.record(typeSchema, entrySchema, {
  error: (issue) =>
    issue.code === 'invalid_key' ? issue.issues[0]?.message : `must hold {"my-agent": ${ENTRY}}`,
});

/** The operator's own commands, from the file that `DEBRIEF_AGENTS_FILE` names. */
export async function readAgentsFile(path: string): Promise<AgentAdapter[]> {
  const parsed = fileSchema.safeParse(await readJson(path));
  if (!parsed.success) {
    const faults = parsed.error.issues.map((issue) =>
      [path, issue.path.join('.'), issue.message].filter(Boolean).join(': '),
    );
    throw new UserError(faults.map((fault) => `DEBRIEF_AGENTS_FILE: ${fault}`).join('\n'));
  }
  return Object.entries(parsed.data).map(([type, { command, format, protocol }]) =>
    protocol
      ? acpAdapter(type, command, [format, basename(command[0])].find(isCli))
      : commandAdapter(type, command, format),
  );
}

async function readJson(path: string): Promise<unknown> {
  try {
    const text = decodeTextStrictly(await readFile(path), `DEBRIEF_AGENTS_FILE: ${path}`);
    return JSON.parse(stripJsonComments(text, { trailingCommas: true }));
  } catch (error) {
    if (error instanceof UserError) throw error;
    const fault = error instanceof SyntaxError ? 'is not valid JSON' : 'cannot be read';
    throw new UserError(`DEBRIEF_AGENTS_FILE: ${path} ${fault}: ${messageOf(error)}`);
  }
}
