      - name: Restore squad
        id: restore
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/squad
          key: squad-${{ runner.os }}-${{ runner.arch }}-%COMMIT%
      - name: Build squad
        if: steps.restore.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install %RUST% --profile minimal --no-self-update
          cargo +%RUST% install --locked --root "$RUNNER_TEMP/squad" --git '%SOURCE%' --rev %COMMIT% squad
      # Saved now, before any of the repository's code can run.
      - name: Save squad
        if: steps.restore.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/squad
          key: ${{ steps.restore.outputs.cache-primary-key }}
      - name: Put squad on the path
        run: echo "$RUNNER_TEMP/squad/bin" >> "$GITHUB_PATH"
