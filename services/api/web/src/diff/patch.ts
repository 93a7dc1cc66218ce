import { type FileData, parseDiff } from 'react-diff-view';

/** The page shows no more of a patch than this. */
const SHOWN_CHARS = 1_000_000;
const SHOWN_FILES = 300;
/** Files start unfolded until this many lines are on show. */
const UNFOLDED_LINES = 1000;

export interface PatchFile extends Pick<FileData, 'type' | 'hunks'> {
  path: string;
  /** What there is to say of a file besides its lines. */
  note?: string;
  added: number;
  removed: number;
  startsOpen: boolean;
}

export interface Patch {
  files: PatchFile[];
  /** Whether more was changed than is shown. */
  cut: boolean;
}

export async function readPatch(response: Response): Promise<Patch> {
  const { text, whole } = await readStart(response);
  const sections = text.split(/(?<=\n)(?=diff --git )/).filter(Boolean);
  let lines = 0;
  const files = sections.slice(0, SHOWN_FILES).map((section) => {
    const file = parseFile(section);
    const size = file.hunks.reduce((sum, hunk) => sum + hunk.changes.length, 0);
    const startsOpen = lines + size <= UNFOLDED_LINES;
    if (startsOpen) lines += size;
    return { ...file, startsOpen };
  });
  return { files, cut: !whole || sections.length > SHOWN_FILES };
}

async function readStart(response: Response): Promise<{ text: string; whole: boolean }> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    text += next.value;
    if (text.length > SHOWN_CHARS) {
      await reader?.cancel();
      return { text: text.slice(0, text.lastIndexOf('\n', SHOWN_CHARS) + 1), whole: false };
    }
  }
  return { text, whole: true };
}

/** The parser is trusted with hunks only: it misreads binary patches, and quoted or spaced names. */
function parseFile(section: string): Omit<PatchFile, 'startsOpen'> {
  const [header = ''] = section.split(/\n(?:@@ |GIT binary patch\n)/, 1);
  const rest = section.slice(header.length);
  const [parsed] = rest.startsWith('\n@@') ? parseDiff(section) : [];
  const hunks = parsed?.hunks ?? [];
  const changes = hunks.flatMap((hunk) => hunk.changes);
  return {
    type: parsed?.type ?? 'modify',
    hunks,
    path: pathIn(header),
    note: rest.startsWith('\nGIT') ? 'binary' : noteOn(header),
    added: changes.filter((change) => change.type === 'insert').length,
    removed: changes.filter((change) => change.type === 'delete').length,
  };
}

function pathIn(header: string): string {
  const [, renamed] = /^(?:rename|copy) to (.*)$/m.exec(header) ?? [];
  if (renamed) return unquote(renamed);
  // `a/<path> b/<path>`: the path may hold spaces, but both halves are alike.
  const [, both = ''] = /^diff --git (.*)/.exec(header) ?? [];
  return unquote(both.slice((both.length + 1) / 2)).slice('b/'.length);
}

function noteOn(header: string): string | undefined {
  const [, from] = /^rename from (.*)$/m.exec(header) ?? [];
  if (from) return `renamed from ${unquote(from)}`;
  const [, change] = /^(new|deleted) file mode/m.exec(header) ?? [];
  return change ?? (/^new mode/m.test(header) ? 'mode changed' : undefined);
}

/** Git quotes a name that is not plain ASCII, and writes its bytes in octal. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  return name.slice(1, -1).replace(/(?:\\[0-7]{3})+|\\(["\\])/g, (octals, escaped?: string) => {
    if (escaped) return escaped;
    const bytes = octals
      .split('\\')
      .slice(1)
      .map((digits) => Number.parseInt(digits, 8));
    return new TextDecoder().decode(Uint8Array.from(bytes));
  });
}
