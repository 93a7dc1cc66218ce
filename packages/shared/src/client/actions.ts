import type { Answer, Cancel, Message, Overrides, PinRequest } from '../task/requests.ts';
import type { Task } from '../task/schema.ts';
import { type Transport, taskPath } from './transport.ts';

export interface ActionMethods {
  answer(id: string, answer: Answer): Promise<Task>;
  sendMessage(id: string, message: Message, options?: { idempotencyKey?: string }): Promise<Task>;
  cancel(id: string, request?: Cancel): Promise<Task>;
  retry(id: string, overrides?: Overrides): Promise<Task>;
  summarize(id: string): Promise<Task>;
  pin(id: string, pin: PinRequest): Promise<Task>;
  unpin(id: string): Promise<Task>;
}

export function actionMethods({ json }: Transport): ActionMethods {
  return {
    answer: (id, body) => json('POST', taskPath(id, '/answer'), { body }),
    sendMessage: (id, body, { idempotencyKey } = {}) =>
      json('POST', taskPath(id, '/messages'), {
        body,
        headers: { 'idempotency-key': idempotencyKey },
      }),
    cancel: (id, body) => json('POST', taskPath(id, '/cancel'), { body }),
    retry: (id, body) => json('POST', taskPath(id, '/retry'), { body }),
    summarize: (id) => json('POST', taskPath(id, '/summarize')),
    pin: (id, body) => json('PUT', taskPath(id, '/pin'), { body }),
    unpin: (id) => json('DELETE', taskPath(id, '/pin')),
  };
}
