// Loaded only when a diff is shown, since the grammars are large.
import { type HunkData, type HunkTokens, tokenize } from 'react-diff-view';
import { refractor } from 'refractor';

/** Prism knows most languages by their file's extension. These it knows by another name. */
const LANGUAGES: Record<string, string> = {
  tsx: 'ts',
  jsx: 'js',
  mjs: 'js',
  cjs: 'js',
  rs: 'rust',
  h: 'c',
  cc: 'cpp',
  toml: 'ini',
};
/** A grammar can take seconds over a minified line. */
const LONG_LINE = 1000;
/** The tokenizer pads the file with blank lines up to its last hunk. */
const LAST_LINE = 50_000;

export function colour(path: string, hunks: HunkData[]): HunkTokens | undefined {
  const extension = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  const language = Object.hasOwn(LANGUAGES, extension) ? LANGUAGES[extension] : extension;
  const slow = hunks.some(
    ({ newStart, changes }) =>
      newStart > LAST_LINE || changes.some(({ content }) => content.length > LONG_LINE),
  );
  if (slow || !language || !refractor.registered(language)) return undefined;
  // react-diff-view expects the list of nodes that refractor 3 returned.
  const highlight = (text: string): unknown => refractor.highlight(text, language).children;
  return tokenize(hunks, { highlight: true, language, refractor: { highlight } as never });
}
