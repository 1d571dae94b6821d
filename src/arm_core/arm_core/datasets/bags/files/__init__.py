"""A bag's files, and their messages decoded into an array for each topic."""
