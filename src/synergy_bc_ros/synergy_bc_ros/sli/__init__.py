"""The synergy level index of demonstrations, and the report that shows it."""
