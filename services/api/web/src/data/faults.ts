// What is wrong with a form's fields, whether the API or the page found it.
import { ApiError, type Problem } from '@debrief/shared/client';

export type Fault = NonNullable<Problem['errors']>[number];

export class FaultsError extends Error {
  readonly faults: Fault[];

  constructor(faults: Fault[]) {
    super(faults.map(({ field, message }) => `${field}: ${message}`).join(' '));
    this.faults = faults;
  }
}

export function faultsOf(error: Error | null): Fault[] {
  if (error instanceof FaultsError) return error.faults;
  return (error instanceof ApiError && error.problem.errors) || [];
}
