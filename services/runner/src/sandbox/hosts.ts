// Which connections a sandbox may make. Pure: the proxy looks names up and connects.
import { isIP } from 'node:net';
import type { HostPattern } from '@debrief/shared/task';
import ipaddr from 'ipaddr.js';

export type Destination = Required<HostPattern>;

/** `named` may be any address. `public` was matched by a wildcard, so its address is still to be checked. */
export function matchHost(
  allowed: HostPattern[],
  { host, port }: Destination,
): 'named' | 'public' | undefined {
  // Asked for as a host, `*.example.org` would equal its entry, and so its address would go unchecked.
  if (host.includes('*')) return undefined;
  const hosts = allowed.filter((one) => (one.port ?? port) === port).map((one) => one.host);
  if (hosts.includes(host)) return 'named';
  const covers = (pattern: string): boolean =>
    pattern === '*' || (pattern.startsWith('*.') && host.endsWith(pattern.slice(1)));
  return hosts.some(covers) ? 'public' : undefined;
}

/** Anyone can point a name of their own at 169.254.169.254, so a wildcard alone never allows that. */
export function allowsAddress(allowed: HostPattern[], address: string, port: number): boolean {
  // `process` reads ::ffff:127.0.0.1 as the IPv4 address that it is.
  const parsed = ipaddr.process(address);
  const host = parsed.kind() === 'ipv6' ? `[${parsed.toString()}]` : parsed.toString();
  // IPv6 has unassigned ranges, such as ::/96, in which an IPv4 address can hide.
  const assigned = parsed.kind() === 'ipv4' || parsed.match(ipaddr.parseCIDR('2000::/3'));
  return (
    (assigned && parsed.range() === 'unicast') || matchHost(allowed, { host, port }) === 'named'
  );
}

/** The entries that name this machine's loopback and a port. */
export function loopbackDestinations(allowed: HostPattern[]): Destination[] {
  const isLoopback = (host: string): boolean =>
    host === 'localhost' ||
    (isIP(unbracket(host)) !== 0 && ipaddr.parse(unbracket(host)).range() === 'loopback');
  return allowed.flatMap(({ host, port }) => (port && isLoopback(host) ? [{ host, port }] : []));
}

export function destinationOf({ hostname, port, protocol }: URL): Destination {
  const usual = protocol === 'https:' ? 443 : 80;
  return { host: hostname.replace(/\.$/, ''), port: port ? Number(port) : usual };
}

/** As a person would add it to `allow_hosts`. */
export function formatDestination({ host, port }: Destination): string {
  return port === 80 || port === 443 ? host : `${host}:${port}`;
}

/** A URL writes an IPv6 address as `[::1]`, and a socket takes it as `::1`. */
export function unbracket(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
