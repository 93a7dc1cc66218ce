// Claude Code's PreToolUse hook for AskUserQuestion. Usage: defer-hook <answer file>
// It parks the call, which ends the CLI, unless the file holds that call's answer.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { HookAnswer } from '../agents/claude/resume.ts';

interface Call {
  tool_use_id: string;
  tool_input: object;
}

function decide(call: Call, answerFile: string): object {
  const answer: HookAnswer | undefined = existsSync(answerFile)
    ? JSON.parse(readFileSync(answerFile, 'utf8'))
    : undefined;
  if (!answer || answer.tool_use_id !== call.tool_use_id) return { permissionDecision: 'defer' };
  // An answer is given once: some gateways use the same id for the next call.
  rmSync(answerFile);
  const updatedInput = { ...call.tool_input, answers: answer.answers };
  return { permissionDecision: 'allow', updatedInput };
}

const decision = decide(JSON.parse(await text(process.stdin)), process.argv[2] ?? '');
console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } }));
