"""Whether a score can be trusted: shortcuts, leaks, wrong labels and noise."""
