export { connectStore, type Store } from './connect.ts';
export {
  deleteDrain,
  deletePause,
  getDrain,
  getPause,
  isPausedOrDrained,
  listDrainedRunners,
  setDrain,
  setPause,
} from './controls.ts';
export {
  deleteTask,
  findBeingDeleted,
  findUnfinishedDependent,
  finishDeletions,
  getProjectsOfDeleted,
  listDeletionsSince,
} from './deletions.ts';
export { deleteFile, downloadFile, downloadRange, PART_BYTES, uploadFile } from './files.ts';
export {
  deleteHolds,
  forgetHold,
  isInForce,
  listAccountHolds,
  listHoldsInForce,
  raiseHold,
} from './holds.ts';
export {
  countByStatus,
  findByIdempotencyKey,
  getRevisions,
  getRevisionsSince,
  getRows,
  getStatuses,
  listRecentTags,
  listRows,
  type Selection,
} from './listing.ts';
export {
  type Backlog,
  countSummarizing,
  listRunsInProgress,
  measureOutboxes,
  measureQueues,
} from './load.ts';
export {
  listMerging,
  listPulling,
  listWatched,
  type Pulling,
  saveForgeNotes,
  type Watched,
} from './landing.ts';
export { holdLock, type Lock, releaseLock } from './locks.ts';
export { catchUpMigrations, migrate, MIGRATIONS } from './migrations/migrate.ts';
export { checkDocument, COLLECTION_NAMES, isDuplicateKey, keyOf } from './models.ts';
export { findUntold, markTold, type Noticed } from './notices.ts';
export { isOutage } from './outage.ts';
export {
  claimOutbox,
  dropOutboxesBefore,
  type OutboxClaim,
  releaseOutbox,
  type Settlement,
} from './outbox.ts';
export {
  appendChunk,
  type Chunk,
  measureOutput,
  type OutputStream,
  readChunks,
  readOutput,
  sealOutput,
} from './output.ts';
export {
  findNextInLine,
  listLimits,
  listProjectsOf,
  measureLoad,
  measureSpending,
  recordSpending,
} from './project-limits.ts';
export {
  deleteProject,
  getProject,
  getVersionedProject,
  listProjects,
  putProject,
  type VersionedProject,
} from './projects.ts';
export { getQueueSurvey, type QueueSurvey, saveQueueSurvey } from './queue-survey.ts';
export {
  announceRunner,
  type LiveRunner,
  listLiveRunners,
  listOfferedAgentTypes,
  offerAgentTypes,
  removeRunner,
} from './runners.ts';
export { getRun, listRuns } from './runs.ts';
export {
  deleteScheduleState,
  insertScheduleState,
  listScheduledProjects,
  listScheduleStates,
  moveSchedule,
  type StoredSchedule,
} from './schedules.ts';
export type { SessionRecord, TokenRecord } from './schemas/access.ts';
export { findVisibleIds } from './scope.ts';
export { indexForSearch } from './search-index.ts';
export { announceSummarizer, listLiveSummarizers, removeSummarizer } from './summarizers.ts';
export { getTask, renewLease } from './tasks.ts';
export {
  deleteToken,
  findSession,
  findToken,
  getInstallationId,
  insertToken,
  listTokens,
  saveSession,
} from './tokens.ts';
export {
  cleanUpTask,
  findDue,
  findExpiredLeases,
  isAwaitedAsStart,
  pageChangedSince,
  pageEndedBefore,
  pageInState,
  pageJudging,
  pagePendingOn,
  pageNeedingCleanup,
  pageQueuedAmong,
} from './upkeep.ts';
export { measureUsage } from './usage.ts';
export {
  type AttachedFile,
  expireUploads,
  listAttachedFiles,
  renewUploads,
  saveUpload,
} from './uploads.ts';
