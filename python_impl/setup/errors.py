"""How the rules say no."""


class IllegalMove(Exception):
    """The rules forbid what was asked. Nothing has changed."""


def require(allowed: bool, reason: str) -> None:
    if not allowed:
        raise IllegalMove(reason)
