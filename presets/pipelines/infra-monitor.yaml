name: infra-monitor
description: Triage an alert, prepare the remedy, validate it and ask a person
lockout: false
steps:
  - id: triage
    member: triage
    read_only: true
    tier: fast
    task: "Reply with the severity, the affected services and the likely causes of: {{ goal }}"
    gates:
      - judge: The reply gives a severity from P1 to P4 and names an affected service.
  - id: remedy
    member: sre
    needs: [triage]
    task: |
      Find the cause and prepare the remedy. Record the cause, the change, the commands that a person
      must run and the rollback in incidents/{{ slug }}.md.

      Alert: {{ goal }}
    gates:
      - project: true
      - file: incidents/{{ slug }}.md
  - id: validate
    member: validator
    needs: [triage, remedy]
    task: Check that the remedy in incidents/{{ slug }}.md addresses the symptoms and can be rolled back.
    on_reject: [remedy]
    max_cycles: 2
    on_exhaust: checkpoint
    checkpoint: true
