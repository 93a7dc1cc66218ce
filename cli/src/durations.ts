export const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** In its largest unit, such as "3h". Nothing if it is under a second. */
export function formatDuration(ms: number): string | undefined {
  const [unit, length] = Object.entries(UNIT_MS).find(([, each]) => ms >= each) ?? [];
  return length ? `${Math.floor(ms / length)}${unit}` : undefined;
}

export function age(time: string): string {
  return formatDuration(Date.now() - Date.parse(time)) ?? 'now';
}
