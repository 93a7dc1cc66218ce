import { decoderFor, UserError } from '@debrief/shared/util';

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const SAMPLE_BYTES = 4096;
const UTF8_BOM = [0xef, 0xbb, 0xbf];
const ARCHIVES: [signature: number[], advice: string][] = [
  [[0x1f, 0x8b], 'compressed with gzip. Pipe it through zcat into `debrief summarize -`'],
  [
    [0x28, 0xb5, 0x2f, 0xfd],
    'compressed with zstd. Pipe it through zstdcat into `debrief summarize -`',
  ],
  [[0x50, 0x4b, 0x03, 0x04], 'a zip archive. Unpack it first'],
];
/** Controls other than spacing and colours, and what a decoder puts for bytes that are not text. */
const NOT_TEXT = /(?![\b\s])[\p{Cc}\uFFFD](?!\[)/gu;
const MAX_NOT_TEXT = 0.1;

/** A file's bytes as UTF-8 with no BOM, however it was saved. Refuses a file that is not text. */
export async function* toUtf8(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let convert: ((bytes: Uint8Array) => Uint8Array) | undefined;
  for await (const chunk of withWholeSample(chunks)) {
    if (convert) {
      yield convert(chunk);
    } else {
      convert = converterFor(chunk.subarray(0, SAMPLE_BYTES));
      yield convert(startsWith(chunk, UTF8_BOM) ? chunk.subarray(UTF8_BOM.length) : chunk);
    }
  }
}

/** Joins the first chunks, since a pipe may deliver a byte at a time. */
async function* withWholeSample(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let held: number[] | undefined = [];
  for await (const chunk of chunks) {
    if (!held) {
      yield chunk;
      continue;
    }
    const wanted = SAMPLE_BYTES - held.length;
    held.push(...chunk.subarray(0, wanted));
    if (held.length < SAMPLE_BYTES) continue;
    yield Uint8Array.from(held);
    held = undefined;
    yield chunk.subarray(wanted);
  }
  if (held) yield Uint8Array.from(held);
}

function converterFor(sample: Uint8Array): (bytes: Uint8Array) => Uint8Array {
  const archive = ARCHIVES.find(([signature]) => startsWith(sample, signature));
  if (archive) throw new UserError(`The file is binary: it is ${archive[1]}.`);

  // A crash can leave zeros after a file's last whole line.
  const text = decoderFor(sample)
    .decode(sample, { stream: true })
    .replace(/\n\0+$/, '');
  if ((text.match(NOT_TEXT)?.length ?? 0) > text.length * MAX_NOT_TEXT) {
    throw new UserError("The file is binary. Give an agent's log or transcript, saved as text.");
  }
  const decoder = decoderFor(sample);
  if (decoder.encoding === 'utf-8') return (bytes) => bytes;
  const encoder = new TextEncoder();
  return (bytes) => encoder.encode(decoder.decode(bytes, { stream: true }));
}

function startsWith(bytes: Uint8Array, signature: number[]): boolean {
  return signature.every((byte, index) => bytes[index] === byte);
}
