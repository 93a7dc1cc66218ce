import { messageOf, UserError } from '@debrief/shared/util';
import { z } from 'zod';

/** A checkout's files, other than those that git ignores, which a task's workspace would lack. */
export interface Files {
  paths: string[];
  has(...paths: string[]): boolean;
  /** Empty if there is no such file. */
  read(path: string): string;
}

export interface Toolchain {
  language: string;
  setup?: string;
  /** Absent if no tests were found. A check that runs nothing would pass any work. */
  verify?: string;
  /** Where its packages come from. */
  hosts: string[];
}

/** The hosts of the URLs that follow `before`, such as a private registry's in a lock file. */
export function hostsAfter(before: RegExp, files: Files, paths: string[]): string[] {
  const pattern = new RegExp(`(?:${before.source})["']?(?:\\w+\\+)?(https?://[^\\s"']+)`, 'g');
  return paths
    .flatMap((path) => [...files.read(path).matchAll(pattern)])
    .flatMap(([, url = '']) => (URL.canParse(url) ? [new URL(url).host] : []))
    .filter((host) => /^[\w.:-]+$/.test(host));
}

/** Parses a manifest. An error names it. */
export function readManifest<Value>(
  files: Files,
  path: string,
  parse: (text: string) => unknown,
  schema: z.ZodType<Value>,
): Value {
  try {
    return schema.parse(parse(files.read(path)));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new UserError(`Cannot read ${path}: ${cause}`);
  }
}
