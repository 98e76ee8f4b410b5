# Save as .github/workflows/specproof.yml. OWNER is the account that holds your copy of specproof.
name: specproof
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # Install the project's dependencies here, as for its own tests.
      - uses: OWNER/specproof@main
