// Reads the files with which a repository configures an agent. Nobody has vouched for them, so a
// link that leads out of the workspace, a FIFO or a huge file reads as absent.
import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { decodeText } from '@debrief/shared/util';
import { isFields } from '@debrief/transcript';
import { parse as parseToml } from 'smol-toml';
import stripJsonComments from 'strip-json-comments';
import { parse as parseYaml } from 'yaml';
import type { z } from 'zod';
import { readInside } from '../result/read-inside.ts';
import type { Turn } from './adapter.ts';
import { namesIn, parseAs } from './files.ts';

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_DEPTH = 3;
const FRONT_MATTER = /^---[ \t]*\r?\n([^]*?)^---[ \t]*$/m;

type Fields = Readonly<Record<string, unknown>>;

/** A skill, a command or a sub-agent: markdown under a YAML header. */
export interface Definition {
  fields: Fields;
  body: string;
}

/** Each folder that may configure the agent: the repository's top, and down to where it starts. */
export function configFolders({ workspace, top = workspace }: Turn): RepoFiles[] {
  const names = relative(top, workspace).split(sep).filter(Boolean);
  const below = names.map((_, at) => join(top, ...names.slice(0, at + 1)));
  return [top, ...below].map((folder) => new RepoFiles(folder, top));
}

export class RepoFiles {
  readonly root: string;
  /** The workspace itself, which unlike a subfolder cannot have been replaced with a link. */
  readonly #top: string;

  constructor(root: string, top = root) {
    this.root = root;
    this.#top = top;
  }

  async text(path: string): Promise<string | undefined> {
    const real = await this.#resolve(path);
    const top = await realpath(this.#top);
    const file = real && (await readInside(top, relative(top, real), MAX_FILE_BYTES));
    return file && file.bytes ? decodeText(file.bytes) : undefined;
  }

  async json<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    return parseAs(schema, stripJsonComments((await this.text(path)) ?? ''));
  }

  async toml(path: string): Promise<Fields | undefined> {
    const text = await this.text(path);
    return text === undefined ? undefined : attempt(() => parseToml(text));
  }

  /** Keeps only the header's fields that are named in `keys`. Others, such as `hooks`, run code. */
  async definition(path: string, keys: readonly string[]): Promise<Definition | undefined> {
    const text = await this.text(path);
    if (text === undefined) return undefined;
    const match = FRONT_MATTER.exec(text);
    if (match?.index !== 0) return { fields: {}, body: text };
    const entries = (match[1] ?? '').split(/^(?=\w)/m).map(parseField);
    const fields = Object.fromEntries(entries.filter(([key]) => keys.includes(key)));
    return { fields, body: text.slice(match[0].length).trimStart() };
  }

  async names(folder: string): Promise<string[]> {
    const real = await this.#resolve(folder);
    return real ? namesIn(real).catch(() => []) : [];
  }

  /** The paths of the files with this ending, in the folder and a few levels below it. */
  async find(folder: string, ending: string, depth = MAX_DEPTH): Promise<string[]> {
    const found: string[] = [];
    for (const name of await this.names(folder)) {
      const path = join(folder, name);
      if (name.endsWith(ending)) found.push(path);
      else if (depth > 0) found.push(...(await this.find(path, ending, depth - 1)));
    }
    return found;
  }

  async #resolve(path: string): Promise<string | undefined> {
    const real = await realpath(join(this.root, path)).catch(() => undefined);
    return real && (real + sep).startsWith((await realpath(this.#top)) + sep) ? real : undefined;
  }
}

/** One field at a time, since the CLIs accept `description: Use when: testing`, and YAML does not. */
function parseField(entry: string): [key: string, value: unknown] {
  const [key = ''] = entry.split(':', 1);
  const parsed: unknown = attempt(() => parseYaml(entry, { logLevel: 'error' }));
  return [key, isFields(parsed) ? parsed[key] : entry.slice(key.length + 1).trim()];
}

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

export function formatDefinition({ fields, body }: Definition): string {
  const lines = Object.entries(fields).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  return `---\n${lines.join('')}---\n${body}`;
}

export async function writeWithFolder(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
}
