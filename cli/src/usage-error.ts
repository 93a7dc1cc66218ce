import { UserError } from '@debrief/shared/util';

/** A command line that makes no sense. It exits with 2, where other errors exit with 1. */
export class UsageError extends UserError {}
