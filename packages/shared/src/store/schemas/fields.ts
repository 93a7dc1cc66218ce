// The words in which the stored documents are described. A field is optional unless it is `required`.
import { Schema, type SchemaDefinition } from 'mongoose';
import type { z } from 'zod';
import type { StoredFile } from '../../task/record.ts';

// Mongoose would otherwise take an empty string for a missing one.
Schema.Types.String.checkRequired((value: unknown) => typeof value === 'string');

/** The options of a mongoose path that are used here. */
interface Field {
  type: unknown;
  required?: true;
  enum?: string[];
  cast?: false;
  default?: undefined;
  validate?: { validator(value: unknown): boolean; message: string };
}

/** One entry for each of the type's fields, so that the compiler names one that was forgotten. */
export type Fields<Stored> = Record<keyof Stored, Field>;

// Documents are stored as they are given, so "3" must be refused where a number belongs, not cast.
export const text: Field = { type: String, cast: false };
export const number: Field = { type: Number, cast: false };
export const flag: Field = { type: Boolean, cast: false };
export const date: Field = { type: Schema.Types.Date };
/** Its values are not checked. */
export const bytes: Field = { type: Schema.Types.Mixed };

export function required(field: Field): Field {
  return { ...field, required: true };
}

export function oneOf(values: readonly string[]): Field {
  return { ...text, enum: [...values] };
}

/** Without `default: undefined`, mongoose would fill in an empty list. */
export function listOf(item: Field): Field {
  return { type: [item], default: undefined };
}

export function embedded<Stored>(fields: Fields<Stored>): Field {
  return { type: new Schema(fields as SchemaDefinition, { _id: false, strict: 'throw' }) };
}

/** A value that is stored just as clients see it. Its zod schema stays the one place that describes it. */
export function shaped(schema: z.ZodType): Field {
  const validator = (value: unknown): boolean => schema.safeParse(value).success;
  return { type: Schema.Types.Mixed, validate: { validator, message: 'has the wrong shape' } };
}

export const file: Field = embedded<StoredFile>({
  id: required(text),
  bytes: required(number),
  parts: required(number),
});
