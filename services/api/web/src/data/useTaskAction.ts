import type { Task } from '@debrief/shared/client';
import {
  useMutation,
  type UseMutationOptions,
  type UseMutationResult,
} from '@tanstack/react-query';
import { queryClient } from './api.ts';
import { BOARD_KEY, taskKey } from './queries.ts';
import { refresh } from './refresh.ts';

/** A request that replies with the task. A refusal reloads too: it often means that the task moved on. */
export function useTaskAction<Input = void>(
  id: string,
  options: Omit<UseMutationOptions<Task, Error, Input>, 'onSettled'>,
): UseMutationResult<Task, Error, Input> {
  return useMutation({
    ...options,
    onSettled(reply) {
      queryClient.setQueryData<Task>(taskKey(id), (known) =>
        reply && reply.rev > (known?.rev ?? 0) ? reply : known,
      );
      refresh(taskKey(id));
      refresh(BOARD_KEY);
    },
  });
}
