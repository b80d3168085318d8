name: test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        # The oldest that is supported, and the newest for which every dependency has a wheel.
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # A test runs the last release.
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python run.py test

  peers:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: python -m venv .venv && .venv/bin/pip install --constraint requirements.lock .
      - run: tests/peers/run.sh

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: docker build --tag cen-memory .
      - run: docker run --rm --network none cen-memory demo
      - name: The two servers of the compose file answer through the balancer
        working-directory: config
        run: |
          for name in POSTGRES_PASSWORD CEN_TOKEN CEN_MASTER_KEY CEN_DEVICE_KEY; do
            export "$name=$(openssl rand -base64 32)"
          done
          docker compose up --build --wait
          curl --fail --retry 30 --retry-delay 2 --retry-all-errors --header "X-Api-Key: $CEN_TOKEN" http://127.0.0.1:8765/ready
