// The flag that asks a task for a JSON result.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { CreateTask } from '@debrief/shared/client';
import { decodeTextStrictly, messageOf } from '@debrief/shared/util';
import { type Command, InvalidArgumentError } from 'commander';
import type * as Yaml from 'yaml';

export interface ResultFlags {
  /** As JSON text, so that a repeat of the flag is refused like any other. */
  resultSchema?: string;
}

export function addResultFlags(command: Command): Command {
  return command
    .optionsGroup('Task:')
    .option(
      '--result-schema <file>',
      'a JSON Schema for its result: a file, or the JSON',
      readSchema,
    );
}

export function resultFields({ resultSchema }: ResultFlags): Partial<CreateTask> {
  return {
    result_schema: resultSchema
      ? (JSON.parse(resultSchema) as CreateTask['result_schema'])
      : undefined,
  };
}

function readSchema(given: string): string {
  // An import at the top would slow the start of every command by a fifth.
  const { parse } = createRequire(import.meta.url)('yaml') as typeof Yaml;
  try {
    const inline = given.trimStart().startsWith('{');
    const text = inline ? given : decodeTextStrictly(readFileSync(given), 'it');
    return JSON.stringify(parse(text));
  } catch (error) {
    throw new InvalidArgumentError(`Cannot read it: ${messageOf(error)}`);
  }
}
