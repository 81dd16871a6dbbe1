# Copy to .github/workflows/, with the folders nightly, promotion (your agents) and budget-gate at the repository's root.
name: Nightly agent report

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  report:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5

      # Until the provider is in a registry, build it from your copy of its repository.
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.AGENTPLANE_REPOSITORY }}
          path: provider
      - uses: actions/setup-go@v6
        with:
          go-version-file: provider/go.mod
          cache-dependency-path: provider/go.sum
      - run: make -C provider install

      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false # it would turn exit code 2 into 0

      - name: Report
        env:
          CONDUCTOR_SERVER_URL: ${{ vars.CONDUCTOR_SERVER_URL }}
          # A key that may only read is enough.
          CONDUCTOR_AUTH_KEY: ${{ secrets.CONDUCTOR_AUTH_KEY }}
          CONDUCTOR_AUTH_SECRET: ${{ secrets.CONDUCTOR_AUTH_SECRET }}
        # promotion/ needs the backend that holds your production state.
        run: bash nightly/report.sh promotion budget-gate -var-file=prod.tfvars >>"$GITHUB_STEP_SUMMARY"
