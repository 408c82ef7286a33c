"""What colstash costs when its data is on disk. Run it with `python -m bench.disk`."""
