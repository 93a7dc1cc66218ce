/** Only this much of an ending is read, which bounds the time that any pattern can take. */
const WINDOW = 8000;
const LONGEST_SENTENCE = 600;

export interface Sentence {
  /** As written, for quoting. */
  text: string;
  /** In lower case, without markup, and with code and quotations blanked: the agent's own claims. */
  words: string;
  /** The `words` of the heading or lead-in that it stands under. */
  heading: string;
  /** Paragraphs after its own. */
  fromEnd: number;
  listed: boolean;
}

const FENCE = /^\s*(?:```|~~~)/;
const BULLET = /^\s*(?:[-*+•]|\d{1,3}[.)]|[a-z]\))\s+/i;
const HEADING = /^\s*(?:#{1,6}\s|\*\*[^*]+\*\*:?$)/;
const NOT_PROSE = /^\W*outcome\W+(?:finished|unfinished|blocked)\b|^\s*>|^[\s\-=*_|:]+$/i;
const SENTENCE_BREAK = /(?<=[.!?][*_)"”]{0,2})(?<!\b(?:e\.g|i\.e|vs|etc)\.)\s+|(?<=[。！？])/;
const QUOTED = /`[^`]*`|"[^"]*"|“[^”]*”|https?:\/\/\S+/g;

/** The prose at the end of a message, less code blocks, block quotes and the `Outcome:` line. */
export function sentencesOf(message: string): Sentence[] {
  const paragraphs = paragraphsOf(message);
  let heading = '';
  return paragraphs.flatMap((lines, index) =>
    lines.flatMap((line) => {
      const listed = BULLET.test(line);
      const fromEnd = paragraphs.length - 1 - index;
      const texts = splitLine(line.replace(BULLET, ''));
      if (HEADING.test(line)) heading = wordsOf(line);
      const sentences = texts.map((text) => ({
        text,
        words: wordsOf(text),
        heading,
        fromEnd,
        listed,
      }));
      if (!listed && line.endsWith(':')) heading = sentences.at(-1)?.words ?? heading;
      return sentences;
    }),
  );
}

/** A block of code stands as one blanked word, so that a lead-in to it is not left dangling. */
function paragraphsOf(message: string): string[][] {
  let fenced = false;
  const lines = message.split(/\r?\n/).flatMap((line) => {
    if (!FENCE.test(line)) return fenced ? [] : [line.trimEnd()];
    fenced = !fenced;
    return fenced ? [] : ['`…`'];
  });
  return lines
    .join('\n')
    .slice(-WINDOW)
    .split(/\n{2,}/)
    .map((paragraph) => paragraph.split('\n').filter((line) => line && !NOT_PROSE.test(line)))
    .filter((paragraph) => paragraph.length > 0);
}

function splitLine(line: string): string[] {
  // A full stop inside code or a quotation ends no sentence.
  const masked = line.replace(QUOTED, (quoted) => quoted.replace(/[.!?](?=.)/g, '·'));
  let at = 0;
  return masked.split(SENTENCE_BREAK).flatMap((part) => {
    const start = masked.indexOf(part, at);
    at = start + part.length;
    return line.slice(start, at).slice(-LONGEST_SENTENCE).trim() || [];
  });
}

function wordsOf(text: string): string {
  return text
    .replace(QUOTED, 'x')
    .replace(/[*_#]/g, '')
    .replaceAll('’', "'")
    .toLowerCase()
    .replace(/\bcan(?:'t| not)\b/g, 'cannot')
    .replace(/\bwon't\b/g, 'will not')
    .replaceAll("n't", ' not')
    .replaceAll("'ll", ' will')
    .replaceAll("'ve", ' have')
    .replace(/\bi'm\b/g, 'i am')
    .trim();
}
