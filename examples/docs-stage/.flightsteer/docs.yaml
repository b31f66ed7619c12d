# yaml-language-server: $schema=../.github/flightsteer/schemas/harness.schema.json
agent: docs.md
items: [pull]
events: [pull_request.opened, pull_request.synchronize]
labels: [check-docs]
timeout_minutes: 15
budget:
  run_usd: 2
validation_loop:
  schema: docs.schema.json
