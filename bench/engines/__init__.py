"""DuckDB and Polars on TPC-H, reading colstash and its peers."""
