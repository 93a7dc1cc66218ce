// debrief.yaml: a project as people edit it. Each fault is reported with its line and its field.
import { DEFAULT_FIELDS, nameSchema, type Project, projectSchema } from '@debrief/shared/project';
import { decodeTextStrictly, hasCode, messageOf, UserError } from '@debrief/shared/util';
import { z } from 'zod';
import { asMeant, innermost, sayMissing } from '../batch/as-meant.ts';
import { parseBatch, type RawEntry, readInput } from '../batch/read.ts';

export const PROJECT_FILE = 'debrief.yaml';

const FAULTS_SHOWN = 20;
/** A line's indent, dash and key. Copied from a web page, their spaces are often no-break ones. */
const BEFORE_VALUE = /^[ \u00a0-]*(?:\w+:[ \u00a0]*)?/gm;

export interface Fault {
  path: PropertyKey[];
  message: string;
}

export interface ProjectFile {
  /** The whole project. It throws if any field is at fault. */
  project(): Project;
  /** The name alone, whatever else the file holds. */
  name(): string;
  /** An error that gives each fault's line. */
  refuse(faults: Fault[]): UserError;
}

export async function readProjectFile(path: string): Promise<ProjectFile> {
  const bytes = await readInput(path).catch((error: unknown) => {
    throw new UserError(
      hasCode(error, 'ENOENT')
        ? `There is no ${path}. \`debrief init\` writes one.`
        : `Cannot read ${path}: ${messageOf(error)}`,
    );
  });
  return parseProjectFile(bytes, path);
}

export function parseProjectFile(bytes: Uint8Array, path: string): ProjectFile {
  const { value, lineOf } = onlyEntry(bytes, path);

  function refuse(faults: Fault[]): UserError {
    const lines = faults.slice(0, FAULTS_SHOWN).map((fault) => {
      const field = z.core.toDotPath(fault.path);
      return `${path}, line ${lineOf(fault.path)}: ${field && `${field}: `}${fault.message}`;
    });
    return new UserError(lines.join('\n'));
  }

  function read<Value>(schema: z.ZodType<Value>): Value {
    const parsed = schema.safeParse(asMeant(schema, value), { error: sayMissing });
    if (!parsed.success) throw refuse(parsed.error.issues.flatMap(innermost).flatMap(toFaults));
    return parsed.data;
  }

  return {
    project: () => read(projectSchema),
    name: () => read(z.object({ name: nameSchema })).name,
    refuse,
  };
}

function onlyEntry(bytes: Uint8Array, path: string): RawEntry {
  try {
    const text = decodeTextStrictly(bytes, 'it').replace(BEFORE_VALUE, (start) =>
      start.replaceAll('\u00a0', ' '),
    );
    const [entry, second] = parseBatch(Buffer.from(text));
    if (!entry) throw new UserError('it is empty. It needs at least a name.');
    if (second) throw new UserError(`a second project starts on line ${second.line}. Keep one.`);
    return entry;
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

function toFaults(issue: z.core.$ZodIssue): Fault[] {
  const { path, message } = issue;
  if (issue.code !== 'unrecognized_keys') {
    return [{ path, message: path.length > 0 ? message : 'must be fields, such as `name: shop`' }];
  }
  return issue.keys.map((key) => ({
    path: [...path, key],
    message:
      path.length === 0 && DEFAULT_FIELDS.includes(key)
        ? 'belongs under `defaults:`. Indent it there'
        : 'is not a known field. Remove it, or check its spelling',
  }));
}
