"""colstash in PySpark. Importing this does not import PySpark."""

from colstash.spark._configure import configure

__all__ = ["configure"]
