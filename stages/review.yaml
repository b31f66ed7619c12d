agent: review.md
publish: review
events:
  - pull_request.opened
  - pull_request.reopened
  - pull_request.synchronize
  - pull_request.ready_for_review
  - pull_request.edited
labels: [ready-for-review]
timeout_minutes: 60
