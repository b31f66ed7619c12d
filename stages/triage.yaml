agent: triage.md
publish: comment
items: [issue]
events: [issues.opened, issues.edited]
labels: [ready-for-triage]
validation_loop:
  schema: triage.schema.json
