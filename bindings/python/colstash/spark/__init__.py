"""colstash in PySpark. Importing this does not import PySpark."""

from colstash.spark._configure import configure
from colstash.spark._job import job

__all__ = ["configure", "job"]
