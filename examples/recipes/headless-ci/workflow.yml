# Copy this file to .github/workflows/. It expects the recipe in ci/, your servers in .mcp.json, the secret
# ANTHROPIC_API_KEY, and the variable ELICIT_HOOK_ARCHIVE_URL with the address of your copy of the Linux amd64 archive.
name: Publish

on:
  workflow_dispatch:
    inputs:
      version:
        description: The version to publish
        required: true

permissions:
  contents: read

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    defaults:
      run:
        shell: bash # which sets pipefail
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - name: Install Claude Code and elicit-hook
        env:
          ARCHIVE_URL: ${{ vars.ELICIT_HOOK_ARCHIVE_URL }}
        run: |
          npm install --global @anthropic-ai/claude-code@2.1.361
          mkdir "$RUNNER_TEMP/elicit-hook"
          curl --fail --silent --show-error --location "$ARCHIVE_URL" | tar -xz --strip-components 1 -C "$RUNNER_TEMP/elicit-hook"
          echo "$RUNNER_TEMP/elicit-hook" >>"$GITHUB_PATH"
      - name: Check the rules
        run: |
          elicit-hook check --strict --format github ci/rules.toml
          elicit-hook test --strict --format github ci/cases.toml
      - name: Publish
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          RELEASE_VERSION: ${{ inputs.version }}
        run: >
          elicit-hook run --rules ci/rules.toml --expect expected --state "$RUNNER_TEMP/logs" --
          claude -p "Publish the release" --mcp-config .mcp.json
      - name: Save the log
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: elicit-hook-log
          path: ${{ runner.temp }}/logs/*/audit
          if-no-files-found: ignore
