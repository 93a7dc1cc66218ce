// The typed client of the HTTP API. It runs in Node and in browsers. Each topic has a file in
// client/, named as the API's file of routes is.
import { type ActionMethods, actionMethods } from './client/actions.ts';
import { type ArtifactMethods, artifactMethods } from './client/artifacts.ts';
import { type AttachmentMethods, attachmentMethods } from './client/attachments.ts';
import { type EventMethods, eventMethods } from './client/events.ts';
import { type FleetMethods, fleetMethods } from './client/fleet.ts';
import { type LandingMethods, landingMethods } from './client/landing.ts';
import { type ProjectMethods, projectMethods } from './client/projects.ts';
import { type ResultMethods, resultMethods } from './client/results.ts';
import { type SessionMethods, sessionMethods } from './client/session.ts';
import { type TaskMethods, taskMethods } from './client/tasks.ts';
import { type Connection, createTransport } from './client/transport.ts';

export type { StreamOptions } from './client/stream.ts';
export { ApiError, type Connection, UnreachableError } from './client/transport.ts';
export type * from './fleet/schema.ts';
export type { Role } from './project/access.ts';
export type * from './project/schema.ts';
export type { TaskDefaults, TaskRequest } from './project/unset.ts';
export type { UsageGroup, UsageQuery, UsageRow } from './project/usage.ts';
export type { JsonSchema, Result } from './result/schema.ts';
export type { Attachment } from './task/attachments.ts';
export type { ListQuery, listQuerySchema } from './task/filters.ts';
export type { HistoryEntry } from './task/history.ts';
export type { Flag, Proof, Review, ReviewSettings } from './task/proof.ts';
export type { Landing, LandingState, MergeMethod, MergeRequest } from './task/landing.ts';
export type * from './task/replies.ts';
export type * from './task/requests.ts';
export type * from './task/run.ts';
export type * from './task/schema.ts';

/** Methods reject with `ApiError` when the API refuses, and `UnreachableError` when no reply comes. */
export interface Client
  extends ActionMethods,
    ArtifactMethods,
    AttachmentMethods,
    EventMethods,
    FleetMethods,
    LandingMethods,
    ProjectMethods,
    ResultMethods,
    SessionMethods,
    TaskMethods {}

export function createClient(connection: Connection): Client {
  const transport = createTransport(connection);
  return {
    ...actionMethods(transport),
    ...artifactMethods(transport),
    ...attachmentMethods(transport),
    ...eventMethods(transport),
    ...fleetMethods(transport),
    ...landingMethods(transport),
    ...projectMethods(transport),
    ...resultMethods(transport),
    ...sessionMethods(transport),
    ...taskMethods(transport),
  };
}
