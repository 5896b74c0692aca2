"""scikit-learn's metadata routing, by which a pipeline or a search passes on `groups` and `sample_weight`.

Inheriting it from BaseEstimator would make every `fit` import scikit-learn, which takes about a second.
"""

import inspect
from typing import Any, Self

Request = bool | str | None  # Pass it on, leave it out, take it from another name, or (None) refuse it.


class MetadataRouting:
    """Lets an estimator request any argument of its `fit` and `score` beyond X and y."""

    _requests: dict[tuple[str, str], Request]  # By method and argument. Absent until the user sets one.

    def set_fit_request(self, **requests: Request) -> Self:
        """Say which arguments scikit-learn passes on to `fit`, as in `set_fit_request(groups=True)`."""
        return self._set_requests("fit", requests)

    def set_score_request(self, **requests: Request) -> Self:
        """Say which arguments scikit-learn passes on to `score`, as in `set_score_request(sample_weight=True)`."""
        return self._set_requests("score", requests)

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        routing, requests = MetadataRequest(owner=type(self).__name__), getattr(self, "_requests", {})
        for method in ("fit", "score"):
            for name in self._routable(method):
                getattr(routing, method).add_request(param=name, alias=requests.get((method, name)))
        return routing

    def __sklearn_clone__(self) -> Self:
        """Return an unfitted copy that keeps the requests, since a search fits only copies."""
        from sklearn.base import clone

        copy = type(self)(**clone(self.get_params(deep=False), safe=False))
        copy._requests = dict(getattr(self, "_requests", {}))
        return copy

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        raise NotImplementedError

    def _routable(self, method: str) -> list[str]:
        return [name for name in inspect.signature(getattr(self, method)).parameters if name not in ("X", "y")]

    def _set_requests(self, method: str, requests: dict[str, Request]) -> Self:
        """Mistakes raise the types that scikit-learn's own estimators raise."""
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError("metadata routing is off; call sklearn.set_config(enable_metadata_routing=True) first")
        for name, request in requests.items():
            if name not in self._routable(method):
                raise TypeError(f"{method} takes no {name}; choose from {', '.join(self._routable(method))}")
            getattr(self.get_metadata_routing(), method).add_request(param=name, alias=request)  # Refuses a bad value.
        self._requests = getattr(self, "_requests", {}) | {(method, name): requests[name] for name in requests}
        return self
