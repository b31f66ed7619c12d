agent: fix.md
publish: commit
timeout_minutes: 60
