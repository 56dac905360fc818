"""Access to D-Wave's Leap service, without letting the token out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from basketry.core.model.errors import InputError, first_line, needs_extra


def check_access(name: str) -> None:
    """Fail if the extra or the token is missing. It makes no client, since one may call out before it checks."""
    with needs_extra("dwave", f"--sampler {name}"):
        import dwave.cloud

        if not token():
            raise InputError(
                f"--sampler {name} needs a D-Wave Leap token: set DWAVE_API_TOKEN, or run `dwave config create`. "
                "--sampler anneal needs none"
            )
        import dwave.system  # noqa: F401


def token() -> str | None:
    """The token in Ocean's environment variable or configuration file."""
    from dwave.cloud.config import load_config
    from dwave.cloud.config.exceptions import ConfigFileError

    try:
        with _quiet():
            return (load_config().get("token") or "").strip() or None
    except ConfigFileError:  # A parser's message quotes the line at fault, which may be the token's.
        raise InputError("D-Wave's configuration file cannot be read: check it, or run `dwave config create`") from None
    except ValueError as error:
        raise InputError(f"D-Wave's configuration cannot be used: {first_line(error)}") from None


@contextmanager
def connect(name: str) -> Iterator[Any]:
    """The sampler for "qpu" or "hybrid"."""
    from dwave import system

    from basketry.solvers.qubo.remote import GRACE, PATIENCE

    with _quiet():
        kind = system.DWaveSampler if name == "qpu" else system.LeapHybridSampler
        sampler = kind(polling_timeout=PATIENCE + GRACE)  # Closing waits for a problem that the client still polls.
        try:
            yield sampler
        finally:
            sampler.close()


@contextmanager
def _quiet() -> Iterator[None]:
    """Ocean's client logs its configuration, token included, at the debug level."""
    logger = logging.getLogger("dwave.cloud")
    level = logger.level
    logger.setLevel(max(logger.getEffectiveLevel(), logging.WARNING))
    try:
        yield
    finally:
        logger.setLevel(level)
