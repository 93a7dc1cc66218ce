// The flags of `run` that become a task's fields. Each topic's file declares and converts its own.
import type { TaskRequest } from '@debrief/shared/client';
import type { Command } from 'commander';
import { addAgentFlags, type AgentFlags, agentFields } from './agent.ts';
import { addGeneralFlags, type GeneralFlags, generalFields } from './general.ts';
import { addLandingFlags, type LandingFlags, landingFields } from './landing.ts';
import { addNeedsFlags, type NeedsFlags, needsFields } from './needs.ts';
import { addProofFlags, type ProofFlags, proofFields } from './proof.ts';
import { addResultFlags, type ResultFlags, resultFields } from './result.ts';
import { addWorkspaceFlags, type WorkspaceFlags, workspaceFields } from './workspace.ts';

export type TaskFlags = GeneralFlags &
  NeedsFlags &
  WorkspaceFlags &
  ProofFlags &
  LandingFlags &
  ResultFlags &
  AgentFlags;

interface Topic {
  add: (command: Command) => Command;
  fields: (flags: TaskFlags) => Partial<TaskRequest>;
}

/** In the order of `--help`. */
const TOPICS: Topic[] = [
  { add: addGeneralFlags, fields: generalFields },
  { add: addResultFlags, fields: resultFields },
  { add: addWorkspaceFlags, fields: workspaceFields },
  { add: addProofFlags, fields: proofFields },
  { add: addLandingFlags, fields: landingFields },
  { add: addAgentFlags, fields: agentFields },
  { add: addNeedsFlags, fields: needsFields },
];

export function addTaskFlags(command: Command): Command {
  for (const { add } of TOPICS) add(command);
  return command;
}

/** Every field but the instructions and the repository. */
export function taskFields(flags: TaskFlags): Partial<TaskRequest> {
  return TOPICS.reduce((task, { fields }) => ({ ...task, ...fields(flags) }), {});
}
