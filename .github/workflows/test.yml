name: test
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: bash .ci/run
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: macos-latest, python: "3.13" }
          - { system: windows-latest, python: "3.12" }
          - { system: ubuntu-latest, python: "3.14" }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install nox
      - run: nox -s bench
      - run: nox -s tests
