"""What every other folder uses: settings, errors, limits, safe writing, threads and jobs."""
