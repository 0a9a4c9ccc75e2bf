name: feature
params: {area: required, depth: 2}
steps:
  - {id: api, member: backend, task: "Build {{ goal }} in {{ area }}"}
  - id: test
    member: tester
    needs: [api]
    task: |
      Test it.
    gates: [npm test]
    attempts: 3
    timeout: 5m
    checkpoint: true
