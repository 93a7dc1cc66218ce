// A task's `sandbox` field, and the entries of its `allow_hosts`.
import { z } from 'zod';

export interface HostPattern {
  /** A name or an address as `URL` writes it, which may start with `*.`; or `*` alone. */
  host: string;
  /** Absent for any port. */
  port?: number;
}

const HOST_AND_PORT = /^(\*|\*\.[^\s/\\:@?#*,]+|[^\s/\\:@?#*,]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;

/** `Example.ORG.` reads as `example.org`, and `0x7f.1` as `127.0.0.1`, so that each has one spelling. */
export function parseHostPattern(text: string): HostPattern | undefined {
  const [, name = '', digits] = HOST_AND_PORT.exec(text.trim()) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  if (!URL.canParse(`http://${name}/`) || !name || port === 0 || (port ?? 0) > 65_535) {
    return undefined;
  }
  return { host: new URL(`http://${name}/`).hostname.replace(/\.$/, ''), port };
}

const hostSchema = z
  .string()
  .max(300)
  .refine((text) => parseHostPattern(text) !== undefined, {
    error: ({ input }) =>
      `${JSON.stringify(String(input).slice(0, 80))} is not a host. Write it as example.org, *.example.org or 127.0.0.1:8080, with no scheme or path`,
  });

export const sandboxSchema = z
  .union([z.boolean(), z.strictObject({ allow_hosts: z.array(hostSchema).max(200).optional() })], {
    error: 'must be true, false or {allow_hosts: [...]}',
  })
  .describe('Keeps setup, the agent and verify from the rest of the machine and the network.');
export type Sandbox = z.infer<typeof sandboxSchema>;

export function hostsOf(sandbox: Sandbox | undefined): string[] {
  return typeof sandbox === 'object' ? (sandbox.allow_hosts ?? []) : [];
}

export function allowingHosts(sandbox: Sandbox | undefined, more: string[]): Sandbox {
  return { allow_hosts: [...new Set([...hostsOf(sandbox), ...more])] };
}
