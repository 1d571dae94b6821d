"""The synergy level index (SLI) of demonstrations, and the report that shows it."""
