import { UserError } from '@debrief/shared/util';
import { execa } from 'execa';

export interface Git {
  /** Its output. A failure is the user's to mend, with git's own reason. */
  run(...args: string[]): Promise<string>;
  /** Its output, or nothing if it fails. */
  tryRun(...args: string[]): Promise<string | undefined>;
  /** Writes its output to a file. */
  save(file: string, ...args: string[]): Promise<void>;
}

export function gitIn(cwd: string): Git {
  const git = execa({ cwd, reject: false, stdin: 'ignore' });
  return {
    async run(...args) {
      const { failed, stdout, stderr, shortMessage } = await git('git', args);
      if (failed) throw new UserError(stderr || shortMessage);
      return stdout;
    },
    async save(file, ...args) {
      const { failed, stderr } = await git('git', args, {
        stdout: { file },
        buffer: { stdout: false },
      });
      if (failed) throw new UserError(stderr);
    },
    async tryRun(...args) {
      const { failed, stdout } = await git('git', args);
      return failed ? undefined : stdout;
    },
  };
}
