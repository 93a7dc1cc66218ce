// Tasks as text for people. Every function here returns text that is safe to print.
import type { Brief, Interaction, Question, Status, Task, TaskRow } from '@debrief/shared/client';
import { labelOfError } from '@debrief/shared/fleet';
import { hostsOf } from '@debrief/shared/task';
import { commandLine } from '../command-line.ts';
import { age } from '../durations.ts';
import { oneLine, paint, printable, type Style } from '../terminal.ts';
import { proofFacts } from './proof.ts';

const STATUSES: Record<Status, [label: string, style: Style]> = {
  working: ['working', 'cyan'],
  waiting_on_you: ['waiting on you', 'yellow'],
  blocked: ['blocked', 'red'],
  done: ['done', 'green'],
  cancelled: ['cancelled', 'dim'],
};
const INTERACTIONS: Record<Interaction['type'], string> = {
  question: 'Question',
  answer: 'Answer',
  follow_up: 'Follow-up',
};
const LABEL_WIDTH = 12;
const VERIFY_LINES = 20;

export function statusLabel({
  status,
  pin,
  brief,
  state,
}: Pick<TaskRow, 'status' | 'pin' | 'brief' | 'state'>): string {
  const [label] = STATUSES[status];
  if (pin) return `${label} (pinned)`;
  return state === 'completed' && brief?.source === 'rules' ? `${label} (guess)` : label;
}

export function paintStatus(status: Status, text: string): string {
  return paint(STATUSES[status][1], text);
}

export function headline(task: TaskRow): string {
  const status = paintStatus(task.status, statusLabel(task));
  return `${task.id}  ${status}  ${paint('bold', oneLine(task.name))}`;
}

/** Where a task stands, why, and what a person can do about it. */
export function describeOutcome(task: TaskRow): string {
  return paragraphs(
    headline(task),
    standing(task),
    section('Summary', task.summary),
    request(task),
  );
}

export function describeTask(task: Task): string {
  return paragraphs(
    headline(task),
    [standing(task), particulars(task)].filter(Boolean).join('\n'),
    section('Instructions', task.instructions),
    section('Summary', task.summary),
    section('Q&A history', task.interactions?.map(describeInteraction).join('\n')),
    request(task),
  );
}

export function describeQuestion({ items }: Pick<Question, 'items'>): string {
  const lines = items.flatMap(({ question, options, multi_select }, index) => [
    `${items.length > 1 ? `${index + 1}. ` : ''}${question}${multi_select ? ' (one or more)' : ''}`,
    ...options.map(
      ({ label, description }) => `  - ${label}${description ? `: ${description}` : ''}`,
    ),
  ]);
  return indent(printable(lines.join('\n')));
}

function standing(task: TaskRow): string {
  const state = task.state.replace('_', ' ');
  return fields({
    State: task.state_reason ? `${state} (${task.state_reason})` : state,
    Runner: task.runner && `${task.runner}, ${describeProgress(task)}`,
    [labelOfError(task)]: task.error,
    'Held until': task.held_until,
    Pinned: task.pin?.reason,
    // While a task is under way, its brief is about an earlier run.
    ...(task.brief &&
      (task.state === 'completed' || task.state === 'failed') &&
      verdict(task.brief)),
    Branch: describeBranch(task),
    Landing: describeLanding(task),
    Cost: cost(task),
    Page: task.url,
  });
}

/** A hung agent can be told from a busy one by how long it has been silent. */
export function describeProgress({ phase = 'agent', last_output_at }: TaskRow): string {
  if (!last_output_at) return `phase ${phase}, no output yet`;
  const silence = age(last_output_at);
  return `phase ${phase}, last output ${silence === 'now' ? silence : `${silence} ago`}`;
}

export function verdict(brief: Brief): Fields {
  const { reason, source, model_error, next_step, blocked_on, evidence } = brief;
  const { verify } = evidence;
  const verifyOutput = verify?.exit_code
    ? verify.output.trimEnd().split('\n').slice(-VERIFY_LINES)
    : [];
  return {
    Reason: `${reason} (${source === 'rules' ? 'a guess by the rules' : `from the ${source}`})`,
    ...proofFacts(brief),
    'Model error': model_error,
    'Blocked on': blocked_on,
    'Next step': next_step,
    'To do': evidence.open_todos?.join('\n'),
    Denied: evidence.denied_tools?.join(', '),
    Refused:
      evidence.refused_hosts &&
      `${evidence.refused_hosts.join(', ')} (\`debrief retry --allow-host\` allows a host)`,
    Verify:
      verify && [`${verify.command} exited with ${verify.exit_code}`, ...verifyOutput].join('\n'),
    Notes: evidence.notes?.join('\n'),
  };
}

export function cost({ cost_usd }: Pick<TaskRow, 'cost_usd'>): string | undefined {
  return cost_usd ? `$${cost_usd.toFixed(4)}` : undefined;
}

function particulars(task: Task): string {
  const agents = [task.agent, ...(task.agent.fallback ?? [])];
  return fields({
    Project: task.project,
    'Not before': task.not_before,
    Needs: task.needs?.join(', '),
    Sandbox: task.sandbox ? ['reaches its model', ...hostsOf(task.sandbox)].join(', ') : undefined,
    Expired: task.expired_at,
    Secrets: task.secrets?.join(', '),
    Agent: agents.map(({ type, model }) => (model ? `${type} (${model})` : type)).join(', then '),
    Repo: task.repo && (task.repo.ref ? `${task.repo.url} at ${task.repo.ref}` : task.repo.url),
    Reviewer:
      task.review && `${task.review.type ?? task.agent.type}, rounds: ${task.review.rounds}`,
    Protects: task.protect?.join(', '),
    'Auto-merge': task.auto_merge && !task.touched_by_member ? 'on' : undefined,
    Nudges: task.nudges ? String(task.nudges) : undefined,
    'Starts from': task.start_from,
    'Depends on': task.depends_on?.join(', '),
    Tags: task.tags?.join(', '),
    Metadata: Object.entries(task.metadata ?? {})
      .map(([key, value]) => `${key}=${value}`)
      .join('\n'),
    Created: `${task.created_at} by ${task.created_by}`,
  });
}

function request({ id, question }: TaskRow): string | undefined {
  if (!question) return undefined;
  const blanks = question.items.map(() => '"…"').join(' ');
  return `${paint('bold', 'Question')}\n${describeQuestion(question)}\n\nTo answer: ${commandLine('answer', id)} ${blanks}`;
}

export function describeInteraction({
  type,
  timestamp,
  by,
  on_behalf_of,
  content,
}: Omit<Interaction, 'timestamp'> & { timestamp?: string }): string {
  const speaker = on_behalf_of ? `${by} for ${oneLine(on_behalf_of)}` : by;
  return `${INTERACTIONS[type]}${speaker ? ` by ${speaker}` : ''}${timestamp ? `, ${timestamp}` : ''}\n${indent(content)}`;
}

type Fields = Record<string, string | undefined>;

export function fields(values: Fields): string {
  return Object.entries(values)
    .flatMap(([label, value]) =>
      value
        ? [
            paint('dim', label.padEnd(LABEL_WIDTH)) +
              indent(printable(value), LABEL_WIDTH).trimStart(),
          ]
        : [],
    )
    .join('\n');
}

export function section(title: string, text: string | undefined): string | undefined {
  return text && `${paint('bold', title)}\n${indent(printable(text.trim()))}`;
}

export function paragraphs(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

function indent(text: string, width = 2): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(width));
}

export function describeLanding({ landing, error }: TaskRow): string | undefined {
  if (!landing) return undefined;
  const { state, sha, url, detail } = landing;
  const where = sha ? `${state} at ${sha.slice(0, 12)}` : state;
  return [where, url, detail !== error && detail].filter(Boolean).join('\n');
}

function describeBranch({ git, repo }: Pick<Task, 'git' | 'repo'>): string | undefined {
  if (!git) return undefined;
  const lines = git.additions === undefined ? '' : ` (+${git.additions} -${git.deletions})`;
  const target = git.target ? `, for ${git.target}` : '';
  const pushed = git.pushed ? `, pushed to ${repo?.url}` : '';
  return `${git.branch}, files changed: ${git.files_changed}${lines}${target}${pushed}`;
}
