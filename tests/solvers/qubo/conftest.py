import os
import socket

import pytest

from basketry.solvers.qubo import session


@pytest.fixture(autouse=True)
def offline(request, monkeypatch, tmp_path):
    """No token, no waiting between retries, and no connection but Spark's own on loopback."""
    for name in [name for name in os.environ if name.startswith("DWAVE_")]:
        monkeypatch.delenv(name)
    (tmp_path / "dwave.conf").write_text("[defaults]\n")
    monkeypatch.setenv("DWAVE_CONFIG_FILE", str(tmp_path / "dwave.conf"))
    monkeypatch.setattr(session, "RETRY_AFTER", (0, 0))
    if not request.node.get_closest_marker("spark"):

        def refuse(*arguments, **_):
            pytest.fail(f"a test reached for the network: {arguments}")

        monkeypatch.setattr(socket.socket, "connect", refuse)
        monkeypatch.setattr(socket, "getaddrinfo", refuse)
