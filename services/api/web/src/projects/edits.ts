// Turns settings into the text of their fields, and typed text back into settings. Only fields that
// were typed in are written, so whatever else is stored stays exactly as it is.
import { messageOf } from '@debrief/shared/util';
import { parse, stringify } from 'yaml';
import type { Fault } from '../data/faults.ts';
import { dollars, whole } from '../new-task/notations.ts';
import type { Setting } from './settings.ts';

export type Fields = Record<string, unknown>;

export interface Edits {
  stored: Fields;
  /** By path. A switch is `on` or empty. */
  typed: Record<string, string>;
}

export function textOf(setting: Setting, all: Setting[], { stored, typed }: Edits): string {
  const { path, kind } = setting;
  if (typed[path] !== undefined) return typed[path];
  if (kind === 'rest') {
    const rest = within(setting, all).reduce(
      (left, each) => put(left, each.path, undefined),
      stored,
    );
    return get(rest, path) === undefined ? '' : stringify(get(rest, path)).trimEnd();
  }
  const value = get(stored, path);
  if (kind === 'switch') return value ? 'on' : '';
  if (Array.isArray(value)) return value.join(kind === 'lines' ? '\n' : ', ');
  return typeof value === 'string' || typeof value === 'number' ? `${value}` : '';
}

/** Leaves out those under a switch that is off. */
export function shownSettings(all: Setting[], edits: Edits): Setting[] {
  const off = all.filter((each) => each.kind === 'switch' && !textOf(each, all, edits));
  return all.filter(({ path }) => !off.some((each) => isUnder(path, each.path)));
}

export function applyEdits(all: Setting[], edits: Edits): { fields: Fields; faults: Fault[] } {
  let fields = edits.stored;
  const faults: Fault[] = [];
  const changed = shownSettings(all, edits).filter(({ path }) => path in edits.typed);
  // Outer paths first, so that `defaults.review` does not overwrite `defaults.review.model`.
  for (const setting of changed.toSorted((a, b) => a.path.length - b.path.length)) {
    try {
      fields = applyEdit(fields, setting, all, edits.typed[setting.path]?.trim() ?? '');
    } catch (error) {
      faults.push({ field: setting.path, message: messageOf(error) });
    }
  }
  return { fields, faults };
}

/** The setting that shows a fault: the innermost one on the fault's path. */
export function settingAt(field: string, all: Setting[]): Setting | undefined {
  const holders = all.filter(({ path }) => field === path || isUnder(field, path));
  const [holder] = holders.toSorted((a, b) => b.path.length - a.path.length);
  return holder;
}

function applyEdit(fields: Fields, setting: Setting, all: Setting[], text: string): Fields {
  const { path, kind, on = true } = setting;
  if (kind === 'switch') return put(fields, path, text ? get(fields, path) || on : undefined);
  if (kind !== 'rest') {
    const edited = put(fields, path, text ? read(kind, text) : undefined);
    // An emptied `sandbox.allow_hosts` must not take `sandbox` with it.
    const outer = all.find((each) => each.kind === 'switch' && isUnder(path, each.path));
    return outer ? applyEdit(edited, outer, all, 'on') : edited;
  }
  const rest = put(fields, path, readYaml(text));
  return within(setting, all).reduce((kept, each) => {
    if (get(rest, each.path) === undefined) return put(kept, each.path, get(fields, each.path));
    throw new Error(`${each.path.slice(path.length + 1)} has a field of its own: ${each.label}`);
  }, rest);
}

function read(kind: Setting['kind'], text: string): unknown {
  if (kind === 'words') return text.split(/[\s,]+/).filter(Boolean);
  if (kind === 'lines') return text.split(/\s*\n\s*/);
  if (kind === 'dollars') return dollars.read(text);
  return kind === 'number' ? whole.read(text) : text;
}

function readYaml(text: string): Fields | undefined {
  const value: unknown = parse(text) ?? undefined;
  if (value === undefined || isFields(value)) return value;
  throw new Error('must be lines of the form name: value');
}

function within({ path }: Setting, all: Setting[]): Setting[] {
  return all.filter((each) => isUnder(each.path, path));
}

function isUnder(path: string, outer: string): boolean {
  return path.startsWith(`${outer}.`);
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function get(fields: Fields, path: string): unknown {
  return path
    .split('.')
    .reduce<unknown>((value, key) => (isFields(value) ? value[key] : undefined), fields);
}

/** A copy. `undefined` removes the field, and with it each object that this leaves empty. */
function put(fields: Fields, path: string, value: unknown): Fields {
  if (value === get(fields, path)) return fields;
  const [key = '', ...deeper] = path.split('.');
  const { [key]: old, ...others } = fields;
  if (deeper.length === 0) return value === undefined ? others : { ...fields, [key]: value };
  const inner = put(isFields(old) ? old : {}, deeper.join('.'), value);
  return Object.keys(inner).length > 0 ? { ...fields, [key]: inner } : others;
}
