name: rust
title: Rust
markers: [Cargo.toml]
checks:
  build: {needs: cargo, command: cargo build --workspace --all-targets}
  test: {needs: cargo, command: cargo test --workspace}
  coverage:
    needs: cargo-llvm-cov
    optional: true
    command: cargo llvm-cov --workspace --show-missing-lines --fail-under-lines {target}
notes:
  review: |
    - `unwrap`, `expect`, indexing or slicing a `str` where input can make it panic.
    - A `Result` dropped by `let _` or `.ok()`, and errors that lose their source.
    - `as` casts that truncate, and arithmetic that wraps in a release build.
    - A lock guard or a blocking call held across `.await`; `unsafe` with no stated invariant.
  tests: |
    - Unit tests go in a `#[cfg(test)]` module beside the code, and others under `tests/`.
    - Assert on the error's variant, not only on `is_err()`.
    - Tests share a process: never set an environment variable or the working directory.
  docs: |
    - `///` on items and `//!` on modules, with links written as [`Item`].
    - Add `# Errors`, `# Panics` and `# Safety` where they apply. Examples are run as tests.
  injection: |
    - `Command` with `sh -c`, or with an argument that can start with `-`.
    - SQL built by `format!`, and templates with escaping turned off.
  resources: |
    - `Path::join` with an absolute or `..` part, also from an archive entry.
    - `with_capacity` or `read_to_end` sized by the sender; unbounded channels and recursion.
    - `danger_accept_invalid_certs`, `Debug` derived on secrets, lengths trusted in `unsafe`.
