import { expect, test } from '@jest/globals';
import { detectToolchain } from './detect.ts';

const detect = (files: Record<string, string>) =>
  detectToolchain({
    paths: Object.keys(files),
    has: (...paths) => paths.some((path) => path in files),
    read: (path) => files[path] ?? '',
  });

const node = (fields: object = {}) => ({
  'package.json': JSON.stringify({ scripts: { test: 'jest' }, ...fields }),
});
const PIP = 'python3 -m venv .venv && .venv/bin/pip install';
const PYTEST = '.venv/bin/python -m pytest';
const UNIT = 'class T(unittest.TestCase): pass';

test.each<[Record<string, string>, string | undefined, string | undefined]>([
  [{ ...node(), 'package-lock.json': '' }, 'npm ci', 'npm test'],
  [node(), 'npm install --no-package-lock', 'npm test'],
  [
    node({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }),
    'npm install --no-package-lock',
    undefined,
  ],
  [{ ...node(), 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile', 'pnpm test'],
  [{ ...node(), 'yarn.lock': '', '.yarnrc.yml': '' }, 'yarn install --immutable', 'yarn test'],
  [{ ...node({ packageManager: 'bun@1' }), 'yarn.lock': '' }, 'bun install', 'bun run test'],
  [
    { 'requirements.txt': 'flask', 'tests/test_a.py': '' },
    `${PIP} -r requirements.txt pytest`,
    PYTEST,
  ],
  [{ 'requirements.txt': 'flask' }, `${PIP} -r requirements.txt`, undefined],
  [
    { 'pyproject.toml': '[build-system]\n[project.optional-dependencies]\ntest = ["pytest"]' },
    `${PIP} -e '.[test]' pytest`,
    PYTEST,
  ],
  [{ 'pyproject.toml': '[project]', 'src/a.py': '' }, `${PIP} -e .`, undefined],
  [
    { 'pyproject.toml': '[project]\ndependencies = ["a>=2"]\noptional-dependencies.dev = ["b"]' },
    `${PIP} 'a>=2' b`,
    undefined,
  ],
  [{ 'a.py': '', 'test_a.py': UNIT }, undefined, 'python3 -m unittest discover -s .'],
  [{ 'go.mod': '', 'tools/test_a.py': UNIT }, 'go mod download', 'go test ./...'],
  [
    { 'pyproject.toml': '', 'tests/test_a.py': UNIT },
    undefined,
    'python3 -m unittest discover -s tests',
  ],
  [{ 'pyproject.toml': '', 'a/test_a.py': UNIT, 'b/test_b.py': UNIT }, `${PIP} pytest`, PYTEST],
  [
    { 'requirements.txt': '', 'manage.py': '', 'shop/tests.py': UNIT },
    `${PIP} -r requirements.txt`,
    '.venv/bin/python manage.py test',
  ],
  [
    { 'pyproject.toml': '[tool.pytest]', 'uv.lock': 'name = "pytest"' },
    'uv sync',
    'uv run python -m pytest',
  ],
  [
    { 'pyproject.toml': '[tool.poetry]\n[tool.pytest]' },
    'poetry install',
    'poetry run python -m pytest',
  ],
  [{ 'go.mod': '' }, 'go mod download', 'go test ./...'],
  [{ 'Cargo.toml': '[package]' }, 'cargo fetch', 'cargo test'],
  [{ 'Cargo.toml': '[workspace]' }, 'cargo fetch', 'cargo test --workspace'],
  [
    { ...node(), 'go.mod': '' },
    'npm install --no-package-lock && go mod download',
    'npm test && go test ./...',
  ],
  [{ 'README.md': '' }, undefined, undefined],
])('%j is set up by %j, and checked by %j', (files, setup, verify) => {
  const found = detect(files);
  expect([found?.setup, found?.verify]).toEqual([setup, verify]);
});

test('a private registry is allowed, without its credentials, and a funding link is not', () => {
  const lock = '"resolved": "https://npm.example:8443/a.tgz", "url": "https://donate.example"';
  const npmrc = '@us:registry=https://bot:pw@ours.example/';
  expect(detect({ ...node(), 'package-lock.json': lock, '.npmrc': npmrc })?.hosts).toEqual([
    'registry.npmjs.org',
    'npm.example:8443',
    'ours.example',
  ]);
  for (const option of ['--extra-index-url ', '--index-url=', '-i ', '--find-links ', 'a\n-f ']) {
    const requirements = `${option}https://wheels.example/simple`;
    expect(detect({ 'requirements.txt': requirements })?.hosts).toContain('wheels.example');
  }
});

test("a crate's git dependencies and other registries are allowed", () => {
  const found = detect({
    'Cargo.toml': 'repository = "https://home.example"\na = { git = "https://git.example/a" }',
    'Cargo.lock': 'source = "registry+https://github.com/rust-lang/crates.io-index"',
    '.cargo/config.toml': '[registries.ours]\nindex = "sparse+https://crates.example/"',
  });
  expect(found?.hosts.slice(3)).toEqual(['git.example', 'crates.example']);
});

test('a broken manifest is named', () => {
  expect(() => detect({ 'package.json': '{' })).toThrow('Cannot read package.json');
  expect(() => detect({ 'pyproject.toml': '[' })).toThrow('Cannot read pyproject.toml');
});
