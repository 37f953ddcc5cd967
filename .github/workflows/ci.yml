name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # The tests make network and mount namespaces, and fill more than Docker's 64 MB of /dev/shm.
      options: --privileged --shm-size 4g
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
