      # The script installs the release that it belongs to, after checking its checksum.
      - name: Install squad
        run: |
          curl --fail --silent --show-error --location --retry 3 --output "$RUNNER_TEMP/install.sh" \
            '%SOURCE%/releases/download/v%VERSION%/install.sh'
          SQUAD_INSTALL_DIR="$RUNNER_TEMP/squad/bin" sh "$RUNNER_TEMP/install.sh"
          echo "$RUNNER_TEMP/squad/bin" >> "$GITHUB_PATH"
