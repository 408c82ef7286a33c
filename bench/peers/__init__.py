"""colstash beside its peers: the same tables, one thread, and every answer checked."""
