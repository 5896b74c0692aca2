"""The Python interface: a scikit-learn estimator that does not need scikit-learn."""
