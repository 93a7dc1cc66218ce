import type { AgentInfo } from '@debrief/shared/client';
import type { ReactNode } from 'react';
import { TextArea } from '../ui/Form.tsx';
import { TaskField } from './TaskField.tsx';

interface Props {
  agents: AgentInfo[];
  agent: AgentInfo | undefined;
  onAgent: (type: string) => void;
}

export function MainFields({ agents, agent, onAgent }: Props): ReactNode {
  const waits =
    agent?.runners === 0 ? 'No runner offers it now, so the task will wait.' : undefined;
  return (
    <>
      <TaskField name="instructions" label="Instructions">
        {(control) => (
          <TextArea
            {...control}
            className="tall"
            rows={6}
            aria-required
            placeholder="What should the agent do, and how will it know that it is finished?"
          />
        )}
      </TaskField>
      <div className="field-grid">
        <TaskField name="agent.type" label="Agent" hint={waits}>
          {(control) => (
            <select
              {...control}
              value={agent?.type}
              onChange={(event) => onAgent(event.target.value)}
            >
              {agents.map(({ type }) => (
                <option key={type} value={type}>
                  {type}
                </option>
              ))}
            </select>
          )}
        </TaskField>
        <TaskField
          name="agent.model"
          label="Model"
          disabled={!agent?.options.includes('model')}
          placeholder="The agent's default"
        />
        <TaskField
          name="repo.url"
          label="Repository"
          hint="A URL, or a path on the runner. Leave it blank for an empty folder."
        />
        <TaskField name="repo.ref" label="Ref" hint="A branch, tag or commit to start from." />
        <TaskField name="name" label="Name" placeholder="The first line of the instructions" />
        <TaskField name="tags" label="Tags" placeholder="Separated by commas" />
      </div>
      <TaskField
        name="verify"
        label="Verify command"
        placeholder="npm test"
        hint="Runs after the agent. If it fails, the task is not done."
      />
    </>
  );
}
