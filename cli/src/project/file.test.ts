import { expect, test } from '@jest/globals';
import { parseProjectFile } from './file.ts';
import { identityOf } from './repository.ts';

const CLEAN = `name: shop
defaults:
  verify: npm test -- "café"
  nudges: 1
  priority: high
  sandbox:
    allow_hosts:
      - packages.example.org
secrets:
  - NPM_TOKEN
trust_repo_config: true
`;
const PROJECT = {
  name: 'shop',
  defaults: {
    verify: 'npm test -- "café"',
    nudges: 1,
    priority: 'high',
    sandbox: { allow_hosts: ['packages.example.org'] },
  },
  secrets: ['NPM_TOKEN'],
  trust_repo_config: true,
};

const open = (text: string | Buffer) => parseProjectFile(Buffer.from(text), 'debrief.yaml');

test.each<[string, string | Buffer]>([
  ['as it is', CLEAN],
  ['with a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['as UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['with no-break spaces', CLEAN.replaceAll('  ', ' \u00a0').replaceAll(': ', ':\u00a0')],
  ['as JSON', JSON.stringify(PROJECT, null, 2)],
  ['with markers and comments', `---\n# Ours\n${CLEAN}...\n`],
  ['in a code fence', `\`\`\`yaml\n${CLEAN}\`\`\`\n`],
  ['with an empty field', CLEAN.replace('  nudges', '  setup:\n  nudges')],
  ['with loose values', CLEAN.replace('1', '"1"').replace('high', 'High').replace('true', 'yes')],
  ['with one secret and no list', CLEAN.replace('\n  - NPM', ' NPM')],
  ['with one host and no list', CLEAN.replace('\n      - packages', ' packages')],
])('a project file reads the same %s', (_, text) => {
  expect(open(text).project()).toEqual(PROJECT);
});

test.each<[string, string, string | RegExp]>([
  ['nudges: 1', 'nudges: many', 'debrief.yaml, line 4: defaults.nudges: '],
  ['nudges: 1', 'nugdes: 1', 'line 4: defaults.nugdes: is not a known field'],
  ['nudges: 1', 'instructions: x', 'line 4: defaults.instructions: '],
  ['nudges: 1', 'repo:\n    push: true', 'line 4: defaults.repo.url: is required'],
  ['secrets:', 'setup: make\nsecrets:', 'line 9: setup: belongs under `defaults:`'],
  [
    '- packages.example.org',
    '- a.org\n      - https://b.org',
    'line 9: defaults.sandbox.allow_hosts[1]: ',
  ],
  ['- packages.example.org', '- *.example.org', /line 8.*quotes/],
  ['nudges: 1', 'cron: */5 * * * *', /line 4.*quotes/s],
  ['nudges: 1', 'cron: * * * * *', /line 4.*quotes/s],
  ['nudges: 1', 'cron: @daily', /line 4.*quotes/s],
  ['allow_hosts', 'allowed_hosts', 'line 7: defaults.sandbox.allowed_hosts: is not a known field'],
  ['NPM_TOKEN', 'NPM_TOKEN=abc', "line 10: secrets[0]: must be a variable's name"],
  ['\n    allow_hosts:\n      - packages.example.org', '', 'line 6, sandbox has no value'],
  ['nudges: 1', 'review:', 'line 4, review has no value. Write `review: {}`'],
  ['name: shop\n', '', 'line 1: name: is required'],
  ['  nudges', '\tnudges', /Tabs.*line 4/],
  ['priority: high', 'nudges: 2', /unique.*line 5/],
  ['secrets:', '---\nsecrets:', 'a second project starts on line 10'],
  [CLEAN, '# Nothing yet\n', 'it is empty'],
])('%j typed as %j is refused with its line and field', (from, to, message) => {
  expect(() => open(CLEAN.replace(from, to)).project()).toThrow(message);
});

test('the name can be read whatever else the file holds', () => {
  expect(open('name: shop\nfrom_a_later_release: 1').name()).toBe('shop');
});

test('the addresses of one repository are told from those of another', () => {
  const same = [
    'https://bot:pw@GitHub.com/Team/shop.git/',
    'git@github.com:team/shop.git',
    'ssh://git@github.com:22/team/shop',
  ];
  expect(new Set(same.map(identityOf))).toEqual(new Set(['github.com/team/shop']));
  expect(identityOf('file:///srv/shop/.git')).toBe('/srv/shop');
  expect(identityOf('https://github.com@other.example/team/shop')).toBe('other.example/team/shop');
});
