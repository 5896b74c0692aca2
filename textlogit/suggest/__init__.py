"""`textlogit suggest`: which unlabelled rows to label next."""
