export { hasCode, messageOf, UserError } from './errors.ts';
export { every, type Loop } from './every.ts';
export { shareReads } from './share-reads.ts';
export { decoderFor, decodeText, decodeTextStrictly, SAMPLE_BYTES } from './text-file.ts';
export { together } from './together.ts';
export { VERSION } from './version.ts';
