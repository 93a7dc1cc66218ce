// What a checkout's own files say about how it is set up and tested.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { decodeText } from '@debrief/shared/util';
import { gitIn } from '../../git.ts';
import { detectNode } from './node.ts';
import { detectPython } from './python.ts';
import { type Files, hostsAfter, type Toolchain } from './toolchain.ts';

/** Other registries and git dependencies. A lock file names crates.io by its old index on GitHub. */
const BEFORE_CRATES_URL = /\b(?:git|index|registry|source)\s*=\s*(?!\s*"\S*crates\.io-index)/;

/** All of the languages at the top of the checkout, as one. */
export function detectToolchain(files: Files): Toolchain | undefined {
  const found = [detectNode, detectPython, detectGo, detectRust].flatMap(
    (detect) => detect(files) ?? [],
  );
  if (found.length === 0) return undefined;
  const all = (step: 'setup' | 'verify'): string | undefined =>
    found.flatMap((each) => each[step] ?? []).join(' && ') || undefined;
  return {
    language: new Intl.ListFormat('en').format(found.map(({ language }) => language)),
    setup: all('setup'),
    verify: all('verify'),
    hosts: [...new Set(found.flatMap(({ hosts }) => hosts))],
  };
}

export async function listFiles(top: string): Promise<Files> {
  const listed = await gitIn(top).run(
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  );
  const paths = new Set(listed.split('\0'));
  const isFile = (path: string): boolean =>
    paths.has(path) && statSync(join(top, path), { throwIfNoEntry: false })?.isFile() === true;
  return {
    paths: [...paths],
    has: (...wanted) => wanted.some(isFile),
    read: (path) => (isFile(path) ? decodeText(readFileSync(join(top, path))) : ''),
  };
}

function detectGo(files: Files): Toolchain | undefined {
  if (!files.has('go.mod')) return undefined;
  return {
    language: 'Go',
    setup: 'go mod download',
    verify: 'go test ./...',
    // Go's proxy redirects large modules to storage.googleapis.com.
    hosts: ['proxy.golang.org', 'sum.golang.org', 'storage.googleapis.com'],
  };
}

function detectRust(files: Files): Toolchain | undefined {
  if (!files.has('Cargo.toml')) return undefined;
  const isWorkspace = /^\s*\[workspace\]/m.test(files.read('Cargo.toml'));
  const isPinned = files.has('rust-toolchain', 'rust-toolchain.toml');
  return {
    language: 'Rust',
    setup: 'cargo fetch',
    verify: isWorkspace ? 'cargo test --workspace' : 'cargo test',
    hosts: [
      'crates.io',
      'index.crates.io',
      'static.crates.io',
      ...(isPinned ? ['static.rust-lang.org'] : []),
      ...hostsAfter(BEFORE_CRATES_URL, files, ['Cargo.toml', 'Cargo.lock', '.cargo/config.toml']),
    ],
  };
}
