// The kinds of text that requests hold. Limits are in UTF-8 bytes.
import { z } from 'zod';
import { byteLength, formatBytes } from './limits.ts';

export function upTo(limit: number): z.ZodString {
  return z.string().refine((value) => byteLength(value) <= limit, {
    message: `is over the limit of ${formatBytes(limit)}. Shorten it`,
    params: { limit },
  });
}

export function text(limit: number): z.ZodString {
  return upTo(limit).refine((value) => value.trim() !== '', 'must not be empty');
}

/** Text that becomes a process argument or a stored key, neither of which can hold NUL. */
export function plain(limit: number): z.ZodString {
  return text(limit).refine((value) => !value.includes('\0'), 'must not contain a NUL character');
}
