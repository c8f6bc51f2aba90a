"""One line for a library's failure to build a network or to fetch its weights."""

from collections.abc import Iterator
from contextlib import contextmanager

from portrait_depth.errors import InputError


@contextmanager
def loading(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The hub's HTTP client and the model libraries share no narrower base.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"cannot download or build {what}: {cause}") from error
