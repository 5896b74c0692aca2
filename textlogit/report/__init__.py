"""Presenting results: the plots and the report."""
