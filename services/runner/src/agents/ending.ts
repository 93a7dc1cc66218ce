// Pure readings of how an agent's process ended.
import {
  type Asked,
  type Ending,
  type Failure,
  firstLine,
  roundCost,
  type Tokens,
  type Usage,
} from '@debrief/shared/task';
import { type Reading, toFailure } from '@debrief/transcript';
import { quote } from '../run/halt.ts';

const STDERR_CHARS = 1500;

export interface AgentExit {
  reading: Reading;
  code: number;
  /** The provider's HTTP status, where the exit code tells it. */
  status?: number;
  stderr: string;
  /** A question that the adapter found outside stdout. */
  question?: Asked;
  /** Why Debrief stopped it. */
  halted?: Failure;
  /** It had given its final result. */
  settled: boolean;
  /** It stayed alive after its final result, and was ended. */
  lingered: boolean;
  resumed: boolean;
}

export function decideEnding(exit: AgentExit): Ending {
  const { reading, code, question, halted, lingered, resumed } = exit;
  const { ending } = reading;
  // Whatever happened afterwards, a question that was asked is never lost.
  if (question) return { outcome: 'question', question };
  if (ending.outcome === 'question') return ending;
  const onlyLingering =
    exit.settled && (halted?.reason === 'timeout' || halted?.reason === 'shutdown');
  if (halted && !onlyLingering) return halted;
  if (ending.outcome === 'completed')
    return code === 0 || lingered || onlyLingering ? ending : crashed('failed', exit);

  if (exit.status && (ending.reason === 'agent_error' || ending.reason === 'interrupted')) {
    const said = ending.outcome === 'failed' ? firstLine(ending.error) : quote(exit.stderr);
    return toFailure({ status: exit.status, message: said });
  }

  // A CLI also fails to begin over a typing error in its config, and the conversation outlasts that.
  const neverBegan = ending.outcome === 'incomplete' && code !== 0 && !reading.session_id;
  const cause = neverBegan ? toFailure({ message: exit.stderr.slice(-STDERR_CHARS) }) : ending;
  if (resumed && cause.reason === 'session_missing') {
    const error =
      'The conversation could not be resumed, so the agent starts afresh with the history.';
    return { outcome: 'failed', reason: 'session_missing', error };
  }
  // Starting afresh once more would be the same run again, so it is left to a person's retry.
  if (ending.reason === 'session_missing') return { ...ending, reason: 'agent_error' };
  if (ending.reason !== 'interrupted') return ending;
  return crashed(code === 0 ? ending.outcome : 'failed', exit);
}

function crashed(outcome: Failure['outcome'], { code, stderr, reading }: AgentExit): Failure {
  const early = reading.ending.outcome === 'completed' ? '' : ' before it gave a result';
  const error = `The agent exited with code ${code}${early}. Read its log, then retry.${quote(stderr)}`;
  return { outcome, reason: 'agent_error', error };
}

/** What this run alone used. A CLI that reports $5 for a session that had cost $3 `before` used $2. */
export function ownShare({ usage, running_totals }: Reading, before: Usage = {}): Usage {
  const { cost_usd: cost, tokens } = usage;
  const costBefore = (running_totals.includes('cost_usd') && before.cost_usd) || 0;
  const tokensBefore = running_totals.includes('tokens') ? before.tokens : undefined;
  // A total that has gone down was started again.
  return {
    cost_usd: cost !== undefined && cost >= costBefore ? roundCost(cost - costBefore) : cost,
    tokens:
      tokens && tokensBefore && tokens.input >= tokensBefore.input
        ? subtract(tokens, tokensBefore)
        : tokens,
  };
}

/** A CLI that fails as it starts reports nothing, or zero, although its session's totals stand. */
export function latestTotals(reported: Usage = {}, before: Usage = {}): Usage {
  return {
    cost_usd: reported.cost_usd || before.cost_usd,
    tokens: reported.tokens?.input ? reported.tokens : before.tokens,
  };
}

function subtract(total: Tokens, before: Tokens): Tokens {
  return {
    input: total.input - before.input,
    output: Math.max(0, total.output - before.output),
    ...(total.cached !== undefined && { cached: Math.max(0, total.cached - (before.cached ?? 0)) }),
  };
}
