import { expect, test } from '@jest/globals';
import { adviceFor, type Machine } from './probe.ts';

const linux: Machine = {
  platform: 'linux',
  installed: true,
  inContainer: false,
  appArmorRestricts: false,
};

test.each<[Partial<Machine>, string]>([
  [{ platform: 'darwin', installed: false }, 'Linux VM'],
  [{ installed: false }, 'apt install bubblewrap'],
  [{ inContainer: true, appArmorRestricts: true }, 'seccomp=unconfined'],
  [{ appArmorRestricts: true }, 'AppArmor'],
  [{}, 'user.max_user_namespaces'],
])('a machine with %j is told of %s', (machine, advice) => {
  expect(adviceFor({ ...linux, ...machine })).toContain(advice);
});
