# Copy to .github/workflows/ in a repository that holds the agent/, check/ and checkpoints/ folders.
name: Replay gate

on: pull_request

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      CHIDORI_SERVER_URL: http://127.0.0.1:8080
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3

      # The provider is in no registry, so it is built from the repository that this variable names.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.AGENTPLANE_REPOSITORY }}
          path: provider
      - uses: actions/setup-go@v5
        with:
          go-version-file: provider/go.mod
      - run: make -C provider install

      - uses: actions/cache@v4
        id: chidori
        with:
          path: ~/.cargo/bin/chidori
          key: chidori-3.8.1-${{ runner.os }}
      - if: steps.chidori.outputs.cache-hit != 'true'
        run: cargo install chidori --version 3.8.1 --locked --debug --no-default-features

      # The server gets no model key, and a copy of the agent, since a replay repeats workspace writes.
      - name: Start a strict server
        run: |
          cp -R agent "$RUNNER_TEMP/agent"
          cd "$RUNNER_TEMP/agent"
          CHIDORI_REPLAY_STRICT=1 chidori serve "$PWD/agent.ts" --host 127.0.0.1 --port 8080 --strict-routes </dev/null >../chidori.log 2>&1 &
          curl --silent --fail --retry 10 --retry-connrefused "$CHIDORI_SERVER_URL/health"

      - name: Replay
        run: |
          terraform -chdir=check init
          terraform -chdir=check apply -auto-approve
