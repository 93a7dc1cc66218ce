import type { Env } from '@debrief/shared/settings';
import { isFields } from '@debrief/transcript';
import { forgeSecretsIn } from '../workspace/forge-token.ts';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD/i;
/** A shorter value would match ordinary text. */
export const MIN_SECRET_BYTES = 8;
const MASK = Buffer.from('[masked]');
const NOTHING = Buffer.alloc(0);

export function secretsIn(env: Env): string[] {
  const named = Object.entries(env).flatMap(([name, value]) =>
    value && SECRET_NAME.test(name) ? [value] : [],
  );
  return [...named, ...forgeSecretsIn(env)];
}

/** Masks secrets in a stream of bytes, wherever the stream happens to be split. */
export class Masker {
  readonly #secrets: Buffer[];
  #held: Buffer = NOTHING;

  constructor(secrets: string[]) {
    // Agents print JSON, in which a quote or a newline inside a secret is escaped.
    const forms = secrets
      .filter((secret) => Buffer.byteLength(secret) >= MIN_SECRET_BYTES)
      .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
    this.#secrets = [...new Set(forms)]
      .map((form) => Buffer.from(form))
      .sort((a, b) => b.length - a.length);
  }

  /** Holds back an end that could be the start of a secret, until the next bytes tell. */
  push(bytes: Buffer): Buffer {
    const data = this.#held.length > 0 ? Buffer.concat([this.#held, bytes]) : bytes;
    return this.#release(data, true);
  }

  end(): Buffer {
    return this.#release(this.#held, false);
  }

  #release(data: Buffer, more: boolean): Buffer {
    const parts: Buffer[] = [];
    const matches = this.#secrets.map((secret) => ({ secret, at: data.indexOf(secret) }));
    let position = 0;
    let limit = more ? this.#undecidedFrom(data, 0) : data.length;
    for (;;) {
      let first: (typeof matches)[number] | undefined;
      for (const match of matches) {
        if (match.at >= 0 && match.at < position) match.at = data.indexOf(match.secret, position);
        if (match.at >= 0 && match.at < (first?.at ?? limit)) first = match;
      }
      if (!first) break;
      parts.push(data.subarray(position, first.at), MASK);
      position = first.at + first.secret.length;
      if (position > limit) limit = this.#undecidedFrom(data, position);
    }
    this.#held = data.subarray(limit);
    const rest = data.subarray(position, limit);
    return parts.length > 0 ? Buffer.concat([...parts, rest]) : rest;
  }

  /** The first place, from `from` on, at which the rest of `data` is the beginning of a secret. */
  #undecidedFrom(data: Buffer, from: number): number {
    let earliest = data.length;
    for (const secret of this.#secrets) {
      for (let at = Math.max(from, data.length - secret.length + 1); at < earliest; at += 1) {
        if (data[at] === secret[0] && data.compare(secret, 0, data.length - at, at) === 0)
          earliest = at;
      }
    }
    return earliest;
  }
}

/** Masks every string in a JSON value, its keys too. */
export function maskValue<Value>(value: Value, secrets: string[]): Value {
  const masker = new Masker(secrets);
  const mask = (text: string): string =>
    Buffer.concat([masker.push(Buffer.from(text)), masker.end()]).toString();
  return JSON.parse(JSON.stringify(value), (_, part: unknown) => {
    if (typeof part === 'string') return mask(part);
    if (!isFields(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([key, item]) => [mask(key), item]));
  }) as Value;
}
