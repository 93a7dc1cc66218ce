import { decoderFor, SAMPLE_BYTES, UserError } from '@debrief/shared/util';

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

/** Passes bytes on as UTF-8 with no BOM, however they were saved. */
export class Utf8Stream {
  readonly #onBytes: (bytes: Uint8Array) => void;
  readonly #onSample: ((sample: Uint8Array) => void) | undefined;
  /** The first bytes tell the encoding, and a pipe may deliver them one at a time. */
  readonly #sample: number[] = [];
  #convert: ((bytes: Uint8Array) => Uint8Array) | undefined;

  constructor(onBytes: (bytes: Uint8Array) => void, onSample?: (sample: Uint8Array) => void) {
    this.#onBytes = onBytes;
    this.#onSample = onSample;
  }

  push(bytes: Uint8Array): void {
    if (this.#convert) return this.#onBytes(this.#convert(bytes));
    const wanted = SAMPLE_BYTES - this.#sample.length;
    this.#sample.push(...bytes.subarray(0, wanted));
    if (this.#sample.length < SAMPLE_BYTES) return;
    this.flush();
    this.push(bytes.subarray(wanted));
  }

  /** Passes on the first bytes, if they are still held back. */
  flush(): void {
    if (this.#convert) return;
    const sample = Uint8Array.from(this.#sample);
    this.#onSample?.(sample);
    this.#convert = converterFor(sample);
    this.push(startsWith(sample, UTF8_BOM) ? sample.subarray(UTF8_BOM.length) : sample);
  }
}

/** Throws a `UserError` if a file's first bytes are not text. */
export function refuseBinary(sample: Uint8Array): void {
  const archive = ARCHIVES.find(([signature]) => startsWith(sample, signature));
  if (archive) throw new UserError(`The file is binary: it is ${archive[1]}.`);

  // A crash can leave zeros after a file's last whole line.
  const text = decoderFor(sample)
    .decode(sample, { stream: true })
    .replace(/\n\0+$/, '');
  if ((text.match(NOT_TEXT)?.length ?? 0) > text.length * MAX_NOT_TEXT) {
    throw new UserError("The file is binary. Give an agent's log or transcript, saved as text.");
  }
}

function converterFor(sample: Uint8Array): (bytes: Uint8Array) => Uint8Array {
  const decoder = decoderFor(sample);
  if (decoder.encoding === 'utf-8') return (bytes) => bytes;
  const encoder = new TextEncoder();
  return (bytes) => encoder.encode(decoder.decode(bytes, { stream: true }));
}

function startsWith(bytes: Uint8Array, signature: number[]): boolean {
  return signature.every((byte, index) => bytes[index] === byte);
}
