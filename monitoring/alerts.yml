# Prometheus alert rules for Debrief. Every API process reports the whole fleet, so each rule takes
# the `max` over them. They expect the scrape job to be called "debrief".
groups:
  - name: debrief
    rules:
      - alert: DebriefApiDown
        expr: absent(up{job="debrief"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No API answers. Nothing is queued or swept, and the other alerts are blind.

      - alert: DebriefRunsFailing
        # Each series exists at 0 from the start, so an agent's first failure is an increase. A run
        # that a person stopped, or that a restart handed on, is no failure.
        expr: |
          max by (agent, reason) (increase(debrief_runs_total{
            outcome=~"failed|incomplete", reason!~"cancelled|interrupted|shutdown"
          }[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Runs of {{ $labels.agent }} end with {{ $labels.reason }}."

      - alert: DebriefNoRunner
        expr: |
          max by (agent) (debrief_queue_depth) > 0
          and max by (agent) (debrief_runners_available) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Tasks wait for {{ $labels.agent }}, and no runner takes them."

      - alert: DebriefQueueSlow
        expr: |
          max by (agent) (debrief_queue_oldest_wait_seconds) > 900
          unless on () max(debrief_paused) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A task for {{ $labels.agent }} has waited over 15 minutes. Add slots, or look for a hold."

      - alert: DebriefAgentHeld
        # A hold after a failed login lapses for a moment each minute, so that one run can try.
        expr: max by (agent) (max_over_time(debrief_holds[5m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.agent }} has been held for half an hour. Check its login and its quota."

      - alert: DebriefNoSummarizer
        expr: max(debrief_summarizers) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No summarizer is alive, so no task gets its verdict.

      - alert: DebriefVerdictModelFailing
        expr: max(increase(debrief_model_calls_total{result="failed"}[15m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The verdict model fails, so the rules guess in its place.

      - alert: DebriefWebhookBacklog
        expr: max(debrief_webhook_oldest_wait_seconds) > 300
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A webhook has been undelivered for over 5 minutes. Check the receiver.

      - alert: DebriefLeftPaused
        expr: max(debrief_paused) == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The fleet has been paused for an hour.
