import { expect, test } from '@jest/globals';
import { decodeText, encodingOf } from './text-file.ts';

const TEXT = '{"instructions": "Résumé の一行 🙂"}\r\n';
const little = (text: string) => Buffer.from(text, 'utf16le');

test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a BOM', Buffer.from(`\ufeff${TEXT}`)],
  ['UTF-16LE with a BOM', little(`\ufeff${TEXT}`)],
  ['UTF-16LE without one', little(TEXT)],
  ['UTF-16BE with a BOM', little(`\ufeff${TEXT}`).swap16()],
  ['UTF-16BE without one', little(TEXT).swap16()],
])('%s gives the same text', (_, bytes) => {
  expect(decodeText(bytes)).toBe(TEXT);
});

test('stray NUL bytes do not make a file UTF-16', () => {
  expect(encodingOf(Buffer.from(`${TEXT}\0${TEXT}`))).toBe('utf-8');
  expect(encodingOf(Buffer.alloc(64))).toBe('utf-8');
  expect(decodeText(new Uint8Array())).toBe('');
});
