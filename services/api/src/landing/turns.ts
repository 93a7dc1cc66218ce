// Merges into one target take turns, or each would make the others check their work again. A wake-up
// starts the next one at once. If that is lost, the next poll does.
import { advance, type Backend } from '@debrief/shared/service';
import { isDuplicateKey, listMerging } from '@debrief/shared/store';
import { nextInTurn } from '@debrief/shared/task';
import { every, type Loop } from '@debrief/shared/util';
import { logFailure } from '../log-failure.ts';

export function startTurns(backend: Backend, intervalMs: number): Loop {
  async function grantTurns(): Promise<void> {
    for (const { id } of nextInTurn(await listMerging(backend.store), backend.store.now())) {
      try {
        await advance(backend, id, { type: 'turn_came' });
      } catch (error) {
        // Another API has just given this target's turn to another task.
        if (!isDuplicateKey(error)) throw error;
      }
    }
  }
  return every(intervalMs, grantTurns, logFailure(backend.log, 'starting merges'));
}
