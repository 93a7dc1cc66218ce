import type { Env } from '@debrief/shared/settings';
import type { AgentOption, Format } from '@debrief/shared/fleet';
import type { Agent, Asked, Brief, Interaction, Usage, Verify } from '@debrief/shared/task';
import type { Argv } from '../processes/place.ts';
import type { ReviewAssignment } from './prompt/review.ts';

/** The programs whose variables, settings and conversations Debrief knows. */
const CLIS = ['claude', 'codex', 'gemini', 'opencode'] as const;
export type Cli = (typeof CLIS)[number];

export function isCli(name: string): name is Cli {
  return CLIS.some((cli) => cli === name);
}

/** The variables that belong to each CLI, and so to a command that prints its format. */
export const ENV_PREFIXES: Record<Cli, readonly string[]> = {
  claude: ['ANTHROPIC_', 'CLAUDE_'],
  codex: ['OPENAI_', 'CODEX_'],
  gemini: ['GEMINI_', 'GOOGLE_'],
  opencode: ['OPENCODE_'],
};

/** Everything that an agent may need to be told. */
export interface Assignment {
  instructions: string;
  interactions: Interaction[];
  /** The task's branch; absent in a plain folder. */
  branch?: string;
  /** The repository's subfolder in which the agent starts. */
  dir?: string;
  /** What has happened to the workspace since the agent last saw it, such as a merge or a loss. */
  workspaceNews?: string[];
  /** Whether the workspace holds the work of this task's earlier runs. */
  continuing: boolean;
  lastBrief?: Brief;
  /** The summary of the task that this one starts from. */
  parentSummary?: string;
  /** A failed check, handed back for the agent to mend. */
  failedVerify?: Verify;
  /** What other checks, such as `protect`, hold against the work. */
  failedChecks?: string[];
  /** The JSON Schema that its result must fit, and where to write the result. */
  result?: { schema: string; file: string };
  /** The files that people attached, and the folder that holds them in this run. */
  attachments?: { folder: string; files: { name: string; withFollowUp: boolean }[] };
  /** Present when the agent is to review the task's work, and not to do it. */
  review?: ReviewAssignment;
}

/** The one file in which a CLI keeps a conversation. */
export interface ConversationFile {
  sessionId: string;
  path: string;
}

/** One execution of an agent. */
export interface Turn {
  /** The folder in which the agent starts. */
  workspace: string;
  /** The top of the repository, which is above `workspace` when the task has a `repo.dir`. */
  top?: string;
  /** An empty folder beside the workspace, removed with it. */
  scratch: string;
  /** The allow-listed environment, with `DEBRIEF_TASK_ID` and `DEBRIEF_RUN`. */
  env: Env;
  /** The values in `env` that are secret. */
  secrets?: string[];
  /** `max_budget_usd` is what the earlier runs left. */
  options: Pick<Agent, AgentOption>;
  assignment: Assignment;
  /** Whether the repository's hooks and MCP servers may run. */
  trustRepoConfig?: boolean;
  /** The conversation to go on with: a copy in `scratch`, cut at its last whole line. */
  resume?: ConversationFile;
}

export interface Launch {
  argv: Argv;
  stdin: string;
  /** Added to the turn's environment. */
  env: Env;
  /** Finds the live conversation, during the run or after it. The id is the one seen on stdout. */
  findConversation?(sessionId: string | undefined): Promise<ConversationFile | undefined>;
  /** Called after the exit, for a question that stdout does not show in full. */
  findQuestion?(sessionId: string | undefined): Promise<Asked | undefined>;
  /** The session's running totals, for a CLI that was stopped before it could print them. */
  findTotals?(sessionId: string | undefined): Promise<Usage | undefined>;
  /** The provider's HTTP status, for a CLI that tells it by its exit code and not on stdout. */
  statusOf?(exitCode: number): number | undefined;
  /** Removes what the turn left outside `scratch`, so that no stale conversation stays behind. */
  cleanUp?(sessionId: string | undefined): Promise<void>;
}

/** Describes how to run one type of agent. It never spawns the agent, nor parses its stdout. */
export interface AgentAdapter {
  type: string;
  format: Format;
  /** The CLI whose settings and model a sandbox must let it reach. */
  cli?: Cli;
  options: readonly AgentOption[];
  /** The agent's own variables, which pass the allow-list. */
  envPrefixes: readonly string[];
  /** An own command. A sandbox may read the files that it names. */
  command?: Argv;
  /** Writes the files that the turn needs, and says what to spawn. */
  prepare(turn: Turn): Promise<Launch>;
}
