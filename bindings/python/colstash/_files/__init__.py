"""Reading files as people save them, for `Store.cache` and the command line."""
