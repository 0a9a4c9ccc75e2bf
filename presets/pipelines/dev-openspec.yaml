name: dev-openspec
description: Specify, build back end and front end in parallel, review, then verify
steps:
  - id: spec
    member: product
    task: |
      Specify this change in openspec/changes/{{ slug }}/:

      - proposal.md: why, what changes, and what is out of scope
      - design.md: the approach, and the interface between back end and front end
      - tasks.md: a checklist under the headings "Back end" and "Front end"
      - specs/<capability>/spec.md: each requirement, with scenarios as acceptance criteria

      Request: {{ goal }}
    gates:
      - file: openspec/changes/{{ slug }}/proposal.md
      - file: openspec/changes/{{ slug }}/design.md
      - file: openspec/changes/{{ slug }}/tasks.md
      - judge: Every requirement has a scenario that a tester could check.
    checkpoint: true
  - id: backend
    member: backend
    needs: [spec]
    task: |
      Do the "Back end" tasks in openspec/changes/{{ slug }}/tasks.md, with tests, and tick them off.
      Keep to the interface in design.md. If there are none, say so and change nothing.
  - id: frontend
    member: frontend
    needs: [spec]
    task: |
      Do the "Front end" tasks in openspec/changes/{{ slug }}/tasks.md, with tests, and tick them off.
      Keep to the interface in design.md. If there are none, say so and change nothing.
  - id: review
    member: reviewer
    needs: [backend, frontend]
    task: Review both sides against openspec/changes/{{ slug }}/, and check that they fit together.
    on_reject: [backend, frontend]
    on_exhaust: checkpoint
  - id: qa
    member: tester
    needs: [review]
    task: |
      Check every scenario under openspec/changes/{{ slug }}/specs/, adding a test where none covers it.
      Report each scenario with its evidence.
    gates:
      - project: true
      - veto: The report shows a scenario that fails or was not checked.
