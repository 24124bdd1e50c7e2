# Save as .github/workflows/compare-harness.yml. It is explained in ci.md.
name: Compare the harness
on:
  pull_request:
    paths: ["**/AGENTS.md", "**/CLAUDE.md", ".claude/**", ".agents/**"]
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: harness-${{ github.ref }}
  cancel-in-progress: true
jobs:
  compare:
    # A pull request from a fork gets no key.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - name: Install
        env:
          SOURCE: ${{ vars.RALPH_SPINE }}
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          npm install --allow-git=root --allow-remote=root --prefix "$RUNNER_TEMP/ralph" "$SOURCE"
          echo "$RUNNER_TEMP/ralph/node_modules/.bin" >> "$GITHUB_PATH"
      # The tasks and ralph.json come from the base, so that a pull request cannot choose its own test.
      - name: Compare
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          proposed=$(git rev-parse HEAD)
          git checkout -q "$BASE"
          ralph tasks from-git . --to "$RUNNER_TEMP/suite" --limit 50
          ralph compare "$BASE" "$proposed" --tasks "$RUNNER_TEMP/suite" --max-usd 20 --out "$RUNNER_TEMP/comparison" || [ $? = 3 ]
          spine report "$RUNNER_TEMP/comparison" --to "$RUNNER_TEMP/report.md"
      - name: Post
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/report.md"
