"""Dagster assets, checks, schedules and the sensor."""

from dedup.process import collect_less

# Dagster starts a process for each run, and this is the first of our code that it loads.
collect_less()
