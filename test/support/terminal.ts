// A real terminal for interactive programs: a tmux server of its own, in the person's scratch HOME.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runProgram } from './cli.ts';
import { until } from './wait.ts';

export async function openTerminal(command: string, env: { HOME: string }, cwd: string) {
  const tmux = async (...args: string[]) =>
    (await runProgram(['tmux', '-S', join(env.HOME, 'tmux'), ...args], { env, cwd })).stdout;
  const screen = () => tmux('capture-pane', '-p', '-S', '-200');
  async function shown(text: string, meanwhile?: () => Promise<unknown>) {
    const isShown = async () => {
      await meanwhile?.();
      return (await screen()).includes(text);
    };
    await until(text, isShown).catch(async (cause: unknown) => {
      throw new Error(await screen(), { cause });
    });
  }

  async function type(text: string, reply: string) {
    await tmux('send-keys', '-l', text);
    await shown(text);
    // The CLIs take an Enter that comes right after other keys for a part of pasted text.
    await shown(reply, () => sleep(500).then(() => tmux('send-keys', 'Enter')));
  }

  // `cat` keeps the screen after the command ends.
  await tmux('new-session', '-d', '-x', '160', '-y', '60', `${command}; cat`);
  return {
    shown,
    screen,
    type,
    close: () => tmux('kill-server'),
  };
}
