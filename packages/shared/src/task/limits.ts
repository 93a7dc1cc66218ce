export const KB = 1024;
export const MB = 1024 * KB;

/** In UTF-8 bytes. */
export const LIMITS = {
  body: 2 * MB,
  instructions: MB,
  /** An answer or follow-up is refused above this; an agent's question or summary is cut. */
  message: 64 * KB,
  interactions: 2 * MB,
  output: 1024 * MB,
  checkpoint: 512 * MB,
  line: 32 * MB,
} as const;

export const CUT_MARK = '\n[cut: the whole text is in the log]';
const encoder = new TextEncoder();

export function byteLength(text: string): number {
  return encoder.encode(text).length;
}

/** A limit as people write it, such as "64 KB". */
export function formatBytes(bytes: number): string {
  const inUnitsOf = (size: number): number => Number((bytes / size).toFixed(1));
  if (bytes >= 1024 * MB) return `${inUnitsOf(1024 * MB)} GB`;
  if (bytes >= MB) return `${inUnitsOf(MB)} MB`;
  return bytes >= KB ? `${inUnitsOf(KB)} KB` : `${bytes} bytes`;
}

/** Cuts between characters, so that the text and its mark fit in `limit` bytes. */
export function cutText(text: string, limit: number = LIMITS.message, mark = CUT_MARK): string {
  // A UTF-16 unit takes three bytes at most.
  if (text.length * 3 <= limit) return text;
  const fitting = (bytes: number): number => encoder.encodeInto(text, new Uint8Array(bytes)).read;
  if (fitting(limit) === text.length) return text;
  return text.slice(0, fitting(Math.max(0, limit - byteLength(mark)))) + mark;
}

/** The first line that has any text, short enough for a title. */
export function firstLine(text: string, limit = 200): string {
  const [line = ''] = text.trimStart().split(/[\r\n]/, 1);
  return cutText(line.trimEnd(), limit, '…');
}

/** Costs of 0.1 and 0.2 would otherwise add up to 0.30000000000000004. */
export function roundCost(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}
