// Reads a patch of any size. Every file is listed and counted, but only so many lines are kept.

/** The page keeps no more than this of one file, and of all files together. */
const FILE_CHARS = 100_000;
const PATCH_CHARS = 10_000_000;
/** Files start unfolded until this many lines are on show. */
const UNFOLDED_LINES = 1000;

export interface PatchFile {
  path: string;
  /** What there is to say of a file besides its lines. */
  note: string;
  added: number;
  removed: number;
  /** Its hunks, or their start. They are parsed when the file is unfolded. */
  text: string;
  cut: boolean;
  startsOpen: boolean;
}

interface Section extends Pick<PatchFile, 'added' | 'removed' | 'text' | 'cut'> {
  header: string;
  part: 'header' | 'hunks' | 'binary';
  lines: number;
}

export async function readPatch(response: Response): Promise<PatchFile[]> {
  const sections: Section[] = [];
  let kept = 0;
  await forEachLine(response, (line) => {
    if (line.startsWith('diff --git ')) {
      const counts = { added: 0, removed: 0, lines: 0 };
      sections.push({ ...counts, header: '', text: '', cut: false, part: 'header' });
    }
    const section = sections.at(-1);
    if (!section) return;
    if (section.part === 'header') {
      if (line.startsWith('@@ ')) section.part = 'hunks';
      else if (/^(?:GIT binary patch|Binary files )/.test(line)) section.part = 'binary';
      else section.header += `${line}\n`;
    }
    if (section.part !== 'hunks') return;
    if (line.startsWith('+')) section.added += 1;
    if (line.startsWith('-')) section.removed += 1;
    section.cut ||= section.text.length + line.length > FILE_CHARS || kept > PATCH_CHARS;
    if (section.cut) return;
    // A slice would keep the whole of its chunk in memory.
    section.text += structuredClone(`${line}\n`);
    section.lines += 1;
    kept += line.length;
  });

  let shown = 0;
  return sections.map((section) => {
    const { header, added, removed, text, cut, lines } = section;
    const startsOpen = shown + lines <= UNFOLDED_LINES;
    if (startsOpen) shown += lines;
    const about = { path: pathIn(header), note: noteOn(section) };
    return { ...about, added, removed, text, cut, startsOpen };
  });
}

async function forEachLine(response: Response, onLine: (line: string) => void): Promise<void> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    const lines = (rest + next.value).split('\n');
    // A minified bundle is one line, which is too long to show however much of it is kept.
    rest = lines.pop()?.slice(0, FILE_CHARS + 1) ?? '';
    for (const line of lines) onLine(line);
  }
}

function noteOn({ header, part, text }: Section): string {
  const [, from] = /^rename from (.*)$/m.exec(header) ?? [];
  const [, change] = /^(new|deleted) file mode/m.exec(header) ?? [];
  const lacksNewline = (sign: string): boolean =>
    new RegExp(`^[${sign}].*\\r?\\n\\\\ No newline`, 'm').test(text);
  const newline = !change && lacksNewline('-') !== lacksNewline('+');
  const notes = [
    from && `renamed from ${unquote(from)}`,
    change,
    /^new mode/m.test(header) && 'mode changed',
    part === 'binary' && 'binary',
    newline && `final newline ${lacksNewline('-') ? 'added' : 'removed'}`,
  ];
  return notes.filter(Boolean).join(', ');
}

function pathIn(header: string): string {
  const [, renamed] = /^(?:rename|copy) to (.*)$/m.exec(header) ?? [];
  if (renamed) return unquote(renamed);
  // `a/<path> b/<path>`: the path may hold spaces, but both halves are alike.
  const [, both = ''] = /^diff --git (.*)/.exec(header) ?? [];
  return unquote(both.slice((both.length + 1) / 2)).slice('b/'.length);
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
