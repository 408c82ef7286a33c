"""Scans as tables of DuckDB and Polars. Neither is imported until one is asked for."""
