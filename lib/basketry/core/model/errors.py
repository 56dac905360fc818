"""The errors that users are meant to read. Each carries its command-line exit code."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class BasketryError(Exception):
    """A run failed for a reason outside its input, such as a full disk or a dead solver."""

    exit_code = 1
    written: str | None = None
    """The message before it was respelt for Python."""
    given: tuple[str, ...] = ()
    """The user's own text, which is never respelt."""
    placed = False
    """Whether the message names its place in a pipeline file."""

    @property
    def flagged(self) -> str:
        """The message as the command shows it."""
        return self.written or str(self)


class InputError(BasketryError, ValueError):
    """The options or the data cannot be used as given."""

    exit_code = 2


class TooFewBasketsError(InputError):
    """A pipeline's date has fewer baskets than it asks for."""


class StoppedError(BasketryError):
    """A limit ended the run before it had anything to return."""

    exit_code = 3


def first_line(error: BaseException) -> str:
    """The cause in a library's error, without the query plan or stack that may follow it."""
    text = error.flagged if isinstance(error, BasketryError) else str(error)
    return next((line.strip() for line in text.splitlines() if line.strip()), type(error).__name__)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A clause that offers the known name nearest to a misspelt one, or nothing."""
    close = get_close_matches(name, list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def require_unpacked() -> None:
    """Kernels are cached beside their source files, which a zip or a wheel on the path does not offer."""
    if archive := getattr(__spec__.loader, "archive", None):
        raise InputError(
            f"basketry cannot run from inside {archive}, as --py-files would have it: "
            "install it on every machine, or ship the environment that `make archive` builds"
        )


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into a message that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{purpose} needs the '{extra}' extra ({error.name} is missing): "
            f"run pip install '.[{extra}]' in basketry's source folder"
        ) from error
