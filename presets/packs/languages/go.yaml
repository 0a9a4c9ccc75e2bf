name: go
title: Go
markers: [go.mod]
checks:
  build: {needs: go, command: go vet ./...}
  test: {needs: go, command: go test ./...}
  coverage:
    needs: go
    command: >-
      profile=$(mktemp) && trap 'rm -f "$profile"' EXIT &&
      go test -coverpkg=./... -coverprofile="$profile" ./... && go tool cover -func="$profile" |
      awk '{print} /^total:/ {total = $3 + 0} END {exit (total < {target})}'
notes:
  review: |
    - Errors that are ignored, shadowed by `:=`, or wrapped without `%w`.
    - Goroutines with no way to stop, a `context` that is not passed on, maps shared without a lock.
    - `defer` in a loop, an unchecked `Close` after writing, a nil pointer inside an interface.
    - `append` to a slice that shares its array, and type assertions without `, ok`.
  tests: |
    - Use tables with `t.Run`, in `_test.go` files beside the code.
    - Use `t.TempDir`, `t.Setenv`, `t.Helper` and `httptest`. Compare errors with `errors.Is`.
  docs: |
    - A comment is whole sentences, starts with the item's name and sits directly above it.
    - Each package has one `// Package name` comment. Say what is safe for concurrent use.
    - `//go:` and `//nolint` lines are directives.
  injection: |
    - `exec.Command` with a shell, and SQL built by `fmt.Sprintf`.
    - `text/template` for HTML, and input converted to `template.HTML`.
  resources: |
    - `filepath.Join` with input or an archive entry's name.
    - `io.ReadAll` with no limit, servers and clients with no time-out, bodies left open.
    - `math/rand` for tokens, and `InsecureSkipVerify`.
