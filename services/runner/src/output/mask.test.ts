import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Masker, maskValue, secretsIn } from './mask.ts';

function mask(secrets: string[], ...pieces: Buffer[]): string {
  const masker = new Masker(secrets);
  return Buffer.concat([...pieces.map((piece) => masker.push(piece)), masker.end()]).toString();
}

test('secrets are the long values of variables named like one', () => {
  const secrets = secretsIn({ API_KEY: 'key-12345', db_password: 'short', EDITOR: 'not-a-secret' });
  expect(mask(secrets, Buffer.from('key-12345 short not-a-secret'))).toBe(
    '[masked] short not-a-secret',
  );
});

test('a secret is masked in its JSON form too', () => {
  const secret = 'line "one"\nline two';
  expect(mask([secret], Buffer.from(JSON.stringify({ secret })))).toBe('{"secret":"[masked]"}');
  expect(maskValue({ items: [`is ${secret}?`] }, [secret])).toEqual({ items: ['is [masked]?'] });
});

test("a secret is masked in a value's keys, at any depth", () => {
  const value = { keys: [{ 'old key-12345': { 'key-12345': null } }], count: 1 };
  expect(maskValue(value, ['key-12345'])).toEqual({
    keys: [{ 'old [masked]': { '[masked]': null } }],
    count: 1,
  });
});

test('text that cannot begin a secret is not held back', () => {
  expect(new Masker(['secret-value']).push(Buffer.from('a line\nsec')).toString()).toBe('a line\n');
});

test('the result does not depend on where the bytes are split', () => {
  const secrets = ['abababab', 'ababababcc', 'bccabéab'];
  const text = fc
    .array(fc.constantFrom('a', 'b', 'ab', 'cc', 'é', ...secrets))
    .map((parts) => parts.join(''));
  const property = fc.property(text, fc.integer({ min: 1, max: 12 }), (whole, size) => {
    const bytes = Buffer.from(whole);
    const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
      bytes.subarray(i * size, (i + 1) * size),
    );
    expect(mask(secrets, ...pieces)).toBe(
      whole.replace(/ababababcc|bccabéab|abababab/g, '[masked]'),
    );
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});
