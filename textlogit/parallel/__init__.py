"""Running independent work on threads, or on a Dask cluster."""
