name: feature
description: Design, build, test and review one change
steps:
  - id: design
    member: lead
    read_only: true
    task: |
      Read the code that this goal touches, then reply with a short design: the files to change,
      the interfaces, and acceptance criteria that a tester can check.

      Goal: {{ goal }}
  - id: build
    member: developer
    needs: [design]
    task: "Implement the design for: {{ goal }}"
  - id: test
    member: tester
    needs: [design, build]
    task: Add the tests that the acceptance criteria and their edge cases still lack, and run them.
  - id: review
    member: reviewer
    needs: [design, test]
    task: "Review the whole change against the design and the goal: {{ goal }}"
    on_reject: [build]
