import { historyEntrySchema, historyOf } from '@debrief/shared/task';
import { endpoint } from '../http/endpoint.ts';
import { pageSchema, wholeList } from '../http/paging.ts';
import { findTask } from '../tasks/find.ts';

const history = endpoint(
  {
    name: 'getHistory',
    method: 'get',
    path: '/api/tasks/{id}/history',
    summary: 'List who did what to a task, oldest first',
    access: 'viewer',
    reply: {
      description: 'Its creation, and the latest 200 actions.',
      schema: pageSchema(historyEntrySchema),
    },
  },
  async (call) => wholeList(historyOf(await findTask(call))),
);

export const historyEndpoints = [history];
