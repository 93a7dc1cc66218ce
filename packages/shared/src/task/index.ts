export { briefFromFacts, type Finding, shortenField, toBrief } from './brief.ts';
export { newTask, overrideAgent } from './create.ts';
export { type ForgeAddress, forgeAddress, forgeSchema } from './forge.ts';
export { inert } from './inert.ts';
export {
  type ForgeNotes,
  landingStateSchema,
  type MergeMethod,
  mergeRequestSchema,
  type MergeResult,
  nextInTurn,
  repoKey,
  type Standing,
  targetName,
  waitsForAgent,
} from './landing.ts';
export { mergeMessage, mergeTrailer } from './merge-message.ts';
export { type Asked, type Ending, type Failure, questionText, toQuestion } from './ending.ts';
export { listQuerySchema, statsQuerySchema } from './filters.ts';
export { historyEntrySchema, historyOf } from './history.ts';
export type { Judgement, TaskEvent } from './lifecycle/events.ts';
export { needsVerdict } from './lifecycle/judging.ts';
export {
  byteLength,
  CUT_MARK,
  cutText,
  firstLine,
  formatBytes,
  KB,
  LIMITS,
  MB,
  roundCost,
} from './limits.ts';
export { describeUnsaved, namePaths } from './obstacles.ts';
export { type Flag, proofOf, type Review } from './proof.ts';
export { kindOf, lastEndedWorkRun, latestWorkRun } from './run-kind.ts';
export { isHoldReason, type Reason, reasonSchema } from './reasons.ts';
export {
  branchOf,
  type Checkpoint,
  filesOf,
  holdsLease,
  type OutboxEntry,
  type Progress,
  type RowRecord,
  type RunRecord,
  type RunResult,
  type SavedConversation,
  type SavedResult,
  type SavedWorkspace,
  type StoredFile,
  type TaskOutline,
  type TaskRecord,
} from './record.ts';
export {
  type Activity,
  type ChangeEvent,
  type Page,
  type Problem,
  problemSchema,
  sessionSchema,
  type Stats,
  statsSchema,
} from './replies.ts';
export { checkGitVersion, repoUrlSchema, credentialsIn, withoutCredentials } from './repo.ts';
export {
  answerSchema,
  cancelSchema,
  changesSchema,
  createTaskSchema,
  getQuerySchema,
  logQuerySchema,
  MAX_WAIT_SECONDS,
  messageSchema,
  type Overrides,
  type ParsedCreateTask,
  pinRequestSchema,
  retrySchema,
  taskIdSchema,
} from './requests.ts';
export { type Fleet, reviewDependencies, routeQueued } from './routing.ts';
export { runSchema } from './run.ts';
export {
  type Agent,
  type Brief,
  type Cause,
  type Evidence,
  type Interaction,
  type Outcome,
  prioritySchema,
  type Question,
  type QuestionItem,
  type RunKind,
  stageSchema,
  stateSchema,
  type Status,
  statusSchema,
  taskRowSchema,
  taskSchema,
  timeSchema,
  type Tokens,
  type Unsaved,
  type Usage,
  type Verdict,
  verdictSchema,
  type Verify,
} from './schema.ts';
export { reviewSummarizers } from './standstill.ts';
export { isSetAside, verdictOf } from './status.ts';
export { labelSchema, type Offer, unmetNeeds } from './needs.ts';
export {
  allowingHosts,
  type HostPattern,
  hostsOf,
  parseHostPattern,
} from './sandbox.ts';
export {
  ATTACHMENT_BYTES,
  attachmentNameSchema,
  attachmentSchema,
} from './attachments.ts';
export { type LowBudget, RECOVERED_SHARE, spendsBudget } from './budget.ts';
export { canExpire, explainExpiry } from './lifecycle/expiring.ts';
export { publicRow, publicRun, publicTask } from './public.ts';
