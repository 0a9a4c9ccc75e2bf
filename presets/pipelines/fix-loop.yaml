name: fix-loop
description: Scope, design and code, then test and fix until it holds, then review
# The fixer is already somebody other than the author.
lockout: false
steps:
  - id: scope
    member: manager
    read_only: true
    task: "Reply with the requirements for: {{ goal }}"
  - id: design
    member: architect
    needs: [scope]
    read_only: true
    task: Reply with a design that meets the requirements.
  - id: code
    member: coder
    needs: [scope, design]
    task: "Implement the design for: {{ goal }}"
    gates: []
  - id: test
    member: tester
    needs: [scope, code]
    task: Write and run tests for every requirement. Leave failing tests in place, and list each defect.
    gates: []
  - id: fix
    member: fixer
    needs: [test]
    task: Fix the reported defects. If there are none, say so and change nothing.
  - id: retest
    member: tester
    needs: [scope, fix]
    task: Check that every requirement now holds and that no test was weakened.
    on_reject: [fix]
    max_cycles: 2
  - id: review
    member: reviewer
    needs: [scope, retest]
    task: Review the whole change against the requirements.
    on_reject: [fix]
    max_cycles: 2
