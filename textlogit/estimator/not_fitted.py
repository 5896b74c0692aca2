"""The error of an estimator that is used before `fit`. Import it only to raise it: scikit-learn is slow to load."""

from textlogit.errors import InputError

try:
    from sklearn.exceptions import NotFittedError as _Base
except ImportError:
    _Base = AttributeError  # scikit-learn's class is an AttributeError too.


class NotFittedError(InputError, _Base):
    """Both an InputError and, where scikit-learn is installed, its NotFittedError."""
