import type { AgentOption } from '@debrief/shared/fleet';
import type { ReactNode } from 'react';
import { TextArea } from '../ui/Form.tsx';
import { TaskField } from './TaskField.tsx';

/** An option that the agent cannot honour is disabled, which also keeps it out of the request. */
export function MoreFields({ options }: { options: AgentOption[] }): ReactNode {
  const lacks = (option: AgentOption): boolean => !options.includes(option);
  return (
    <div className="stack">
      <div className="field-grid">
        <TaskField name="setup" label="Setup command" placeholder="npm ci" />
        <TaskField
          name="verify_retries"
          label="Retries after a failed check"
          inputMode="numeric"
          placeholder="0"
        />
        <TaskField name="priority" label="Priority">
          {(control) => (
            <select {...control} defaultValue="normal">
              <option value="low">Low</option>
              <option value="normal">Normal</option>
              <option value="high">High</option>
            </select>
          )}
        </TaskField>
        <TaskField
          name="timeout_seconds"
          label="Timeout in seconds"
          inputMode="numeric"
          placeholder="3600"
        />
        <TaskField name="max_attempts" label="Max attempts" inputMode="numeric" placeholder="3" />
        <TaskField
          name="agent.fallback"
          label="Fallback"
          placeholder="Agent types, separated by commas"
        />
        <TaskField
          name="agent.max_budget_usd"
          label="Budget in USD"
          inputMode="decimal"
          disabled={lacks('max_budget_usd')}
        />
        <TaskField
          name="agent.max_turns"
          label="Max turns"
          inputMode="numeric"
          disabled={lacks('max_turns')}
        />
        <TaskField
          name="depends_on"
          label="Depends on"
          placeholder="Task ids, separated by commas"
        />
        <TaskField name="start_from" label="Start from" placeholder="A task id" />
      </div>
      <TaskField
        name="agent.allowed_tools"
        label="Allowed tools"
        placeholder="Separated by commas"
        disabled={lacks('allowed_tools')}
      />
      <TaskField name="agent.system_prompt" label="System prompt">
        {(control) => <TextArea {...control} rows={2} disabled={lacks('system_prompt')} />}
      </TaskField>
      <label className="checkbox">
        <input type="checkbox" name="repo.push" />
        Push the task's branch when a run ends
      </label>
    </div>
  );
}
