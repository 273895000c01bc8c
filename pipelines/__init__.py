"""Dagster assets, checks, schedules and the sensor."""
