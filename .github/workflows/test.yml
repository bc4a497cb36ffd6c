name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
    - uses: actions/checkout@v5
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
    - uses: actions/cache@v4
      with:
        path: ~/.cache/kubectl-fargate-tools
        key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('hack/internal/pinned/pinned.go') }}
    - run: .ci/run
