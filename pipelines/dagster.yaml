telemetry:
  enabled: false
nux:
  enabled: false

# The first document to arrive is the keeper, so runs start one at a time, in the order they were queued.
concurrency:
  runs:
    max_concurrent_runs: 1

# The sensors tick every few seconds.
retention:
  sensor:
    purge_after_days:
      skipped: 1
