"""What whole jobs cost, as ratios. Run it with `python -m bench.jobs`."""
