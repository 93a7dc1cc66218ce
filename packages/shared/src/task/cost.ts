/** So that floating-point dust does not show in a sum of money. */
export function roundCost(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}
