import { expect, test } from '@jest/globals';
import { decodeText, decodeTextStrictly, encodingOf } from './text-file.ts';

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
  expect(decodeTextStrictly(bytes, 'task.md')).toBe(TEXT);
});

test('stray NUL bytes do not make a file UTF-16', () => {
  expect(encodingOf(Buffer.from(`${TEXT}\0${TEXT}`))).toBe('utf-8');
  expect(encodingOf(Buffer.alloc(64))).toBe('utf-8');
  expect(decodeText(new Uint8Array())).toBe('');
});

test.each([
  ['Latin-1', Buffer.from('Mend the café menu', 'latin1')],
  ['UTF-8 cut inside a character', Buffer.from('Mend の').subarray(0, -1)],
  ['UTF-16 cut inside a character', little('\ufeffMend 🙂').subarray(0, -2)],
])('%s is refused by name from a person, and still read from a program', (_, bytes) => {
  expect(() => decodeTextStrictly(bytes, 'task.md')).toThrow(/^task\.md .* Save it as UTF-8/);
  expect(decodeText(bytes)).toMatch(/^Mend .*\ufffd/);
});

test('a replacement character that a person really wrote is kept', () => {
  expect(decodeTextStrictly(Buffer.from('Why \ufffd?'), 'task.md')).toBe('Why \ufffd?');
});
