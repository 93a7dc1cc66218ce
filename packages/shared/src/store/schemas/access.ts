import { roleSchema } from '../../project/access.ts';
import { type Project, projectSchema, type Token } from '../../project/schema.ts';
import {
  date,
  type Fields,
  flag,
  listOf,
  number,
  oneOf,
  required,
  shaped,
  text,
} from './fields.ts';

/** Its URLs keep their credentials here. */
export interface ProjectRecord extends Project {
  /** Random, and new with each write. */
  version?: string;
}

export const PROJECT_FIELDS: Fields<ProjectRecord> = {
  name: required(text),
  version: text,
  defaults: shaped(projectSchema.shape.defaults),
  secrets: listOf(text),
  trust_repo_config: flag,
  max_running: number,
  daily_budget_usd: number,
  schedules: shaped(projectSchema.shape.schedules),
};

export interface TokenRecord extends Token {
  /** SHA-256 of the secret, which is random and too long to guess. */
  hash: string;
}

export const TOKEN_FIELDS: Fields<TokenRecord> = {
  name: required(text),
  role: required(oneOf(roleSchema.options)),
  projects: listOf(text),
  created_at: required(text),
  created_by: required(text),
  hash: required(text),
};

/** Its `_id` is the hash of the cookie. */
export interface SessionRecord {
  /** The name of the token that signed in. */
  token: string;
  /** Made from the cookie and that token's hash, so a new token of the same name does not revive it. */
  seal: string;
  expires_at: Date;
  ended?: true;
}

export const SESSION_FIELDS: Fields<SessionRecord> = {
  token: required(text),
  seal: required(text),
  expires_at: required(date),
  ended: flag,
};
