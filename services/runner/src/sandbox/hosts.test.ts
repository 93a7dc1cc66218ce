import { parseHostPattern } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { allowsAddress, destinationOf, loopbackDestinations, matchHost } from './hosts.ts';

const list = (...entries: string[]) => entries.map((entry) => parseHostPattern(entry)!);

test.each([
  ['example.org', 'https://example.org', 'named'],
  [' Example.ORG. ', 'http://EXAMPLE.org.:8080', 'named'],
  ['bücher.example', 'https://xn--bcher-kva.example', 'named'],
  ['example.org', 'https://www.example.org', undefined],
  ['example.org:443', 'https://example.org', 'named'],
  ['example.org:443', 'https://example.org:22', undefined],
  ['*.example.org', 'https://a.b.example.org', 'public'],
  ['*.example.org', 'https://example.org', undefined],
  ['*.example.org', 'https://badexample.org', undefined],
  ['*.example.org', 'https://a.example.org.bad.example', undefined],
  ['*.example.org', 'https://*.example.org', undefined],
  ['127.0.0.1:8080', 'http://0x7f.1:8080', 'named'],
  ['127.0.0.1:8080', 'http://127.0.0.1:8081', undefined],
  ['[::1]:8080', 'http://[0:0::1]:8080', 'named'],
  ['*', 'http://127.0.0.1', 'public'],
])('%s matches %s as %s', (entry, url, match) => {
  expect(matchHost(list(entry), destinationOf(new URL(url)))).toBe(match);
});

test.each([
  '',
  'https://a.org',
  'a.org/x',
  'a b',
  'a.org,b.org',
  'a.*',
  '*a.org',
  'a:0',
  'a:70000',
  'u@a',
])('"%s" is no host', (entry) => expect(parseHostPattern(entry)).toBeUndefined());

test.each([
  '127.0.0.1',
  '127.8.8.8',
  '0.0.0.0',
  '10.1.2.3',
  '172.16.0.1',
  '192.168.1.1',
  '100.100.100.200',
  '169.254.169.254',
  '224.0.0.1',
  '255.255.255.255',
  '::',
  '::1',
  'fe80::1',
  'fd00:ec2::254',
  '::ffff:127.0.0.1',
  '::ffff:a9fe:a9fe',
  '::7f00:1',
  '64:ff9b::a00:1',
  '2002:7f00:1::',
  'fec0::1',
])('a wildcard does not allow %s', (address) => {
  expect(allowsAddress(list('*'), address, 443)).toBe(false);
});

test.each(['93.184.215.14', '172.32.0.1', '2606:4700::1111'])('a wildcard allows %s', (address) => {
  expect(allowsAddress(list('*'), address, 443)).toBe(true);
});

test('a private address is allowed where it is named, on that port', () => {
  const allowed = list('*.corp.example', '10.0.0.5:443', '[fd00::5]');
  expect(allowsAddress(allowed, '10.0.0.5', 443)).toBe(true);
  expect(allowsAddress(allowed, '10.0.0.5', 22)).toBe(false);
  expect(allowsAddress(allowed, 'fd00:0::5', 22)).toBe(true);
});

test("only loopback entries with a port appear on the sandbox's own loopback", () => {
  const allowed = list(
    '*:80',
    '127.0.0.1',
    'localhost:5432',
    '[::1]:81',
    '10.0.0.1:82',
    'a.org:83',
  );
  expect(loopbackDestinations(allowed).map(({ port }) => port)).toEqual([5432, 81]);
});
