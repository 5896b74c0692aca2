"""How the service says no."""


class Refusal(Exception):
    """A status and a message for the caller. The message is never logged, and quotes no text."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
