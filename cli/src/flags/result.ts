// The flag that asks a task for a JSON result.
import { readFileSync } from 'node:fs';
import type { CreateTask } from '@debrief/shared/client';
import { decodeTextStrictly, messageOf } from '@debrief/shared/util';
import { type Command, InvalidArgumentError } from 'commander';
import { parse } from 'yaml';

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
  try {
    const inline = given.trimStart().startsWith('{');
    const text = inline ? given : decodeTextStrictly(readFileSync(given), 'it');
    return JSON.stringify(parse(text));
  } catch (error) {
    throw new InvalidArgumentError(`Cannot read it: ${messageOf(error)}`);
  }
}
