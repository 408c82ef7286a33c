"""The filters of pyarrow, DuckDB and Polars, translated as far as the core runs them exactly."""
