# Runs a submission's code, so it has no secrets and no right to write.
name: submissions
on:
  pull_request:
    paths: ["leaderboard/records/**", "suites/**"]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt --editable .
      - run: covocab check leaderboard/records
      - name: No published record is dropped or changed
        run: |
          git archive HEAD^1 leaderboard/records | tar -x -C "$RUNNER_TEMP"
          covocab publish "$RUNNER_TEMP/leaderboard/records"
          git diff --exit-code --stat
          test -z "$(git status --porcelain leaderboard/records)"
      - name: Every tokenizer passes its check
        run: |
          for file in suites/tokenizers/*.toml suites/tokenizers/*.py; do
            covocab check "$file"
          done
