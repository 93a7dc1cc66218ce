import { dirname } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { shellWord } from '../../command-line.ts';
import { type Files, hostsAfter, readManifest, type Toolchain } from './toolchain.ts';

const MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'Pipfile'];
const REQUIREMENTS = /^(?:(?:dev|test)[-_])?requirements(?:[-_/](?:base|dev|tests?))?\.txt$/;
const TEST_FILE = /(?:^|\/)(?:test_[^/]*|tests|[^/]*_test)\.py$/;
const FOR_TESTS = ['test', 'tests', 'testing', 'dev'];
const BEFORE_URL = /(?:index-url|find-links)[ =]+|(?:^|\s)-[if] *|(?:registry|url) = /;

const table = z.record(z.string(), z.unknown());
const pyprojectSchema = z.object({
  project: z
    .object({
      dependencies: z.array(z.string()).optional(),
      'optional-dependencies': z.record(z.string(), z.array(z.string())).optional(),
      dynamic: z.array(z.string()).optional(),
    })
    .optional(),
  'build-system': table.optional(),
  'dependency-groups': z.record(z.string(), z.array(z.unknown())).optional(),
  tool: table.optional(),
});

interface Environment {
  setup?: string;
  /** The interpreter that has the packages. */
  python: string;
}

export function detectPython(files: Files): Toolchain | undefined {
  const requirements = files.paths.filter((path) => REQUIREMENTS.test(path));
  const declared = [...MANIFESTS, ...requirements];
  const runner = testRunner(files, declared);
  if (!files.has(...declared) && !(runner && hasOnlyScripts(files))) return undefined;

  const { setup, python } = environmentOf(files, requirements, runner === 'pytest');
  return {
    language: 'Python',
    setup,
    verify: runner && `${python} ${runner === 'manage.py test' ? '' : '-m '}${runner}`,
    hosts: [
      'pypi.org',
      'files.pythonhosted.org',
      ...hostsAfter(BEFORE_URL, files, [...requirements, 'uv.lock', 'poetry.lock', 'Pipfile']),
    ],
  };
}

/** Python needs no manifest. But beside another language's, a stray test is not the project's check. */
function hasOnlyScripts(files: Files): boolean {
  return !files.has('package.json', 'go.mod', 'Cargo.toml');
}

function testRunner(files: Files, declared: string[]): string | undefined {
  const namesPytest = [...declared, 'tox.ini'].some((path) => /\bpytest\b/.test(files.read(path)));
  if (namesPytest || files.has('pytest.ini', 'conftest.py', 'tests/conftest.py')) return 'pytest';
  const tests = files.paths.filter((path) => TEST_FILE.test(path));
  if (tests.length === 0) return undefined;
  if (files.has('manage.py')) return 'manage.py test';

  // unittest needs nothing installed, but it passes over other folders, names and plain functions.
  const [folder = '.', ...others] = new Set(tests.map((path) => dirname(path)));
  const suitsUnittest = (path: string): boolean =>
    !path.endsWith('_test.py') && /\bTestCase\b/.test(files.read(path));
  if (others.length > 0 || !tests.every(suitsUnittest)) return 'pytest';
  const top = folder !== '.' && files.has(`${folder}/__init__.py`) ? ' -t .' : '';
  return `unittest discover -s ${shellWord(folder)}${top}`;
}

function environmentOf(files: Files, requirements: string[], withPytest: boolean): Environment {
  const pyproject = readManifest(files, 'pyproject.toml', parse, pyprojectSchema);
  const extras = FOR_TESTS.filter((name) => pyproject.project?.['optional-dependencies']?.[name]);
  const groups = FOR_TESTS.filter((name) => pyproject['dependency-groups']?.[name]);

  if (files.has('uv.lock')) {
    const flags = [
      ...extras.map((name) => ` --extra ${name}`),
      ...groups.map((name) => ` --group ${name}`),
    ];
    const lacksPytest = withPytest && !files.read('uv.lock').includes('"pytest"');
    return {
      setup: `uv sync${flags.join('')}`,
      python: `uv run${lacksPytest ? ' --with pytest' : ''} python`,
    };
  }
  if (files.has('poetry.lock') || pyproject.tool?.poetry) {
    return { setup: 'poetry install', python: 'poetry run python' };
  }
  if (files.has('Pipfile')) return { setup: 'pipenv install --dev', python: 'pipenv run python' };

  const { project } = pyproject;
  // An application that names no way to build it often cannot be built, as with two modules at its top.
  const needsBuild = project?.dynamic || files.paths.some((path) => path.startsWith('src/'));
  const isPackage = pyproject['build-system'] || files.has('setup.py') || (project && needsBuild);
  const own = isPackage
    ? [`-e ${shellWord(extras.length > 0 ? `.[${extras.join(',')}]` : '.')}`]
    : [project?.dependencies, ...extras.map((name) => project?.['optional-dependencies']?.[name])]
        .flatMap((names) => names ?? [])
        .map(shellWord);
  const grouped = groups.flatMap((name) => pyproject['dependency-groups']?.[name] ?? []);
  const wanted = new Set([
    ...requirements.map((path) => `-r ${path}`),
    ...own,
    ...grouped.filter((each) => typeof each === 'string').map(shellWord),
    ...(withPytest ? ['pytest'] : []),
  ]);
  if (wanted.size === 0) return { python: 'python3' };
  const setup = `python3 -m venv .venv && .venv/bin/pip install ${[...wanted].join(' ')}`;
  return { setup, python: '.venv/bin/python' };
}
