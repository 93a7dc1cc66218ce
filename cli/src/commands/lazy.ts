type Action = (...args: never[]) => Promise<void>;

/** An action that loads its code only when it runs, so that each command starts quickly. */
export function lazy<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, Action>>,
  name: Name,
): (...args: unknown[]) => Promise<void> {
  // Commander's arguments are untyped: each action declares what its command defines.
  return async (...args) => (await load())[name](...(args as never[]));
}
