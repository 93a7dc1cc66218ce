/** Only this much of an ending is read, which bounds the time that any pattern can take. */
const WINDOW = 8000;
const LONGEST_SENTENCE = 600;
const CLOSING_CHARS = 700;

export interface Sentence {
  /** As written, for quoting. */
  text: string;
  /** In lower case, without markup, and with code and quotations blanked: the agent's own claims. */
  words: string;
  /** The `words` of the heading or lead-in that it stands under. */
  heading: string;
  /** The whole entry, if it is part of one in a list. */
  listed?: string;
}

const CODE = '`…`';
const FENCE = /^\s*(?:```|~~~)/;
const BULLET = /^\s*(?:[-*+•]|\d{1,3}[.)]|[a-z]\))\s+/i;
const HEADING = /^\s*(?:#{1,6}\s|\*\*[^*]+\*\*:?$)/;
const OUTCOME = /^\W{0,8}outcome\W{1,8}(?:finished|unfinished|blocked)\b/i;
const RULE = /^[\s\-=*_|:]+$/;
const SENTENCE_BREAK = /(?<=[.!?][*_)"”]{0,2})(?<!\b(?:e\.g|i\.e|vs|etc)\.)\s+|(?<=[。！？])/;
const QUOTED = /`[^`]*`|"[^"]*"|“[^“”]*”|https?:\/\/\S+/g;

/** The prose at the end of a message, less code blocks, block quotes and the `Outcome:` line. */
export function sentencesOf(message: string): Sentence[] {
  let heading = '';
  let leadIn = '';
  return proseLines(message).flatMap((line) => {
    const listed = BULLET.test(line) ? line.replace(BULLET, '') : undefined;
    if (HEADING.test(line)) heading = wordsOf(line);
    if (!listed) leadIn = '';
    const under = leadIn || heading;
    const sentences = splitLine(listed ?? line).map((text) => ({
      text,
      words: wordsOf(text),
      heading: under,
      listed,
    }));
    if (!listed && line.endsWith(':')) leadIn = sentences.at(-1)?.words ?? '';
    return sentences;
  });
}

/** The start of a long report describes the old problem. Only its end says how things stand now. */
export function closingOf(sentences: Sentence[]): Sentence[] {
  let length = 0;
  const before = sentences.findLastIndex(({ words }) => {
    length += words.length;
    return length > CLOSING_CHARS;
  });
  return sentences.slice(Math.max(0, before));
}

/** The report under the `Outcome:` line, or the whole message if there is no such report. */
export function reportOf(message: string): string {
  const lines = message.slice(-WINDOW).split('\n');
  const at = lines.findLastIndex((line) => OUTCOME.test(line));
  return (
    (at >= 0 &&
      lines
        .slice(at + 1)
        .join('\n')
        .trim()) ||
    message
  );
}

/** A block of code or quotation stands as one word, so that a lead-in to it is not left dangling. */
function proseLines(message: string): string[] {
  const all = message.split('\n');
  // Only the end of a long message is kept, so it may begin inside a block.
  let fenced = message.length > WINDOW && all.filter((line) => FENCE.test(line)).length % 2 === 1;
  const lines = all.flatMap((line) => {
    if (FENCE.test(line)) {
      fenced = !fenced;
      return fenced ? [] : CODE;
    }
    if (line.trimStart().startsWith('>')) return fenced ? [] : CODE;
    return fenced ? [] : line.trimEnd();
  });
  const end = lines.join('\n').slice(-WINDOW);
  return end.split('\n').filter((line) => line && !OUTCOME.test(line) && !RULE.test(line));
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

export function wordsOf(text: string): string {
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
