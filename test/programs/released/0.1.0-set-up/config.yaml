# yaml-language-server: $schema=../.github/flightsteer/schemas/config.schema.json
# What all stages share. To change one stage, or to add your own, write <stage>.yaml beside this file.
# Jobs read this folder from the default branch.

runtime: claude
kill_switch: false # true starts no stage at all
