"""The failure behind exit status 1. A wrong request is a ``golden.spec.RequestError``, status 2."""


class CheckError(RuntimeError):
    """A check failed, the design does not fit, or a tool failed or timed out."""
