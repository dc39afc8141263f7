# Copy to .github/workflows/nightly.yml. See docs/ci.md.
name: Nightly

on:
  schedule:
    - cron: "17 1 * * 1-6"
    - cron: "17 1 * * 0" # Sundays: also --verify-clean
  workflow_dispatch:
    inputs:
      verify-clean:
        description: Build again from nothing, and compare
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: nightly
  cancel-in-progress: false

jobs:
  nightly:
    # The workspace, with its store and its babs.yaml, stays on this machine between runs.
    runs-on: [self-hosted, linux]
    timeout-minutes: 1380
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Build and test
        env:
          VERIFY_CLEAN: ${{ (inputs.verify-clean || github.event.schedule == '17 1 * * 0') && 'yes' || '' }}
        # With exec, cancelling the job interrupts babs, which then writes its reports.
        run: |
          exec ./babs nightly -C "$HOME/babs-nightly" --stack . \
            --gpu-set cdna=gfx90a,gfx942 --gpu-set rdna=gfx1030,gfx1100 \
            --output nightly --previous "$HOME/babs-nightly/result.json" \
            ${VERIFY_CLEAN:+--verify-clean}

      - name: Show the summary, and keep the result for the next run
        if: always()
        run: |
          cat nightly/summary.md >> "$GITHUB_STEP_SUMMARY"
          install -D -m 644 nightly/result.json "$HOME/babs-nightly/result.json"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: nightly
          path: nightly
