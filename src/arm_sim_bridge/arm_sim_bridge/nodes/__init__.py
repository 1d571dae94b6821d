"""The nodes that play, guard, check, drive and record an arm."""
