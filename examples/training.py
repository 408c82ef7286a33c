"""Learns a storm's wind from its pressure and position: python training.py storms.parquet

The file has NOAA's records of Atlantic storms, as in dplyr's table `storms`. They are in order of
time, so a model that took them as they come would learn mostly from the last few storms.

Needs NumPy: pip install . numpy
"""

import sys

import numpy as np
import pyarrow.parquet as pq

import colstash

records = pq.read_table(sys.argv[1])
measured = np.column_stack([records[name] for name in ("pressure", "lat", "long")])
standard = (measured - measured.mean(axis=0)) / measured.std(axis=0)
features = np.column_stack([np.ones(len(records)), standard, standard**2]).astype(np.float32)

store = colstash.Store(memory_limit="256MiB")
storms = store.persist("storms", {"year": records["year"], "x": features, "wind": records["wind"]})
train = storms.scan(["x", "wind"], [("year", "<", 2015)])
test = storms.scan(["x", "wind"], [("year", ">=", 2015)])
print(f"{len(train)} records to learn from, each of {storms.schema.field('x').type}")

weights = np.zeros(features.shape[1])
for epoch in range(10):
    for batch in train.batches(64, shuffle=True, seed=epoch, format="numpy"):
        x, wind = batch["x"], batch["wind"]  # Of the shapes (64, 7) and (64,).
        weights -= 0.01 * x.T @ (x @ weights - wind) / len(x)

errors = [batch["x"] @ weights - batch["wind"] for batch in test.batches(format="numpy")]
print(f"Off by {np.abs(np.concatenate(errors)).mean():.1f} knots on {len(test)} later records")
