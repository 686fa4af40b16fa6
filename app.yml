# The GitHub App that `oompa setup` registers. It polls, so it has no webhook and no events.
name: Oompa
url: https://github.com/openperouter
description: Fixes labelled issues with Claude Code, and answers the reviews of its pull requests.
public: false
default_events: []
default_permissions:
  metadata: read # who has write access
  contents: write # fetch, and push branches
  issues: write # comments, labels and reactions
  pull_requests: write # pull requests and replies
  checks: read # failing check runs
  statuses: read # failing commit statuses
  actions: read # their logs
