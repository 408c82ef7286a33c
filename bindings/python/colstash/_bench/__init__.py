"""`python -m colstash bench`: reading a user's file, persisting it, and reporting on it."""
