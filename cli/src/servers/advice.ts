import { readFile } from 'node:fs/promises';
import type { ServerName } from './sources.ts';

const MONGODB_GUIDE = 'see https://www.mongodb.com/docs/manual/administration/install-community/';

/** By `process.platform`, or by an ID in /etc/os-release. Linux distributions do not ship MongoDB. */
const INSTALL_LINES: Record<ServerName, Record<string, string>> = {
  mongod: { darwin: 'brew install mongodb/brew/mongodb-community@8.0' },
  'redis-server': {
    darwin: 'brew install redis',
    win32: 'wsl --install, then use Debrief inside WSL',
    debian: 'sudo apt-get install redis-server',
    fedora: 'sudo dnf install valkey',
    arch: 'sudo pacman -S valkey',
    alpine: 'sudo apk add redis',
    suse: 'sudo zypper install redis',
  },
};

const OTHERWISE = {
  mongod: {
    install: MONGODB_GUIDE,
    docker: 'docker run -d -p 127.0.0.1:27017:27017 -v debrief-mongo:/data/db mongo:8.0',
    setting: 'MONGODB_URL=mongodb://127.0.0.1:27017/debrief',
  },
  'redis-server': {
    install: 'see https://redis.io/docs/latest/operate/oss_and_stack/install/',
    docker: 'docker run -d -p 127.0.0.1:6379:6379 redis:8',
    setting: 'REDIS_URL=redis://127.0.0.1:6379',
  },
};

export async function installAdvice(name: ServerName): Promise<string> {
  const { install, docker, setting } = OTHERWISE[name];
  const lines = (await systemNames()).map((system) => INSTALL_LINES[name][system]);
  return [
    `Debrief needs ${name}, and could neither find nor fetch it. To install it:`,
    `  ${lines.find(Boolean) ?? install}`,
    'Or run it in Docker, and tell `debrief up` where it is:',
    `  ${docker}`,
    `  export ${setting}`,
  ].join('\n');
}

async function systemNames(): Promise<string[]> {
  const release = await readFile('/etc/os-release', 'utf8').catch(() => '');
  const ids = [...release.matchAll(/^ID(?:_LIKE)?="?([^"\n]*)/gm)];
  return [process.platform, ...ids.flatMap(([, names = '']) => names.split(' '))];
}
