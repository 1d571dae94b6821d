"""What every package uses: errors, files written whole, settings files, seeds and stopping."""
