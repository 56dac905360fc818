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
    if not request.node.get_closest_marker("spark") and "loopback" not in request.fixturenames:

        def refuse(*arguments, **_):
            pytest.fail(f"a test reached for the network: {arguments}")

        monkeypatch.setattr(socket.socket, "connect", refuse)
        monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture
def loopback(monkeypatch):
    """For a test with a server of its own. No other host can be looked up."""
    look_up = socket.getaddrinfo

    def local_only(host, *arguments, **options):
        assert host == "127.0.0.1", f"a test reached for {host}"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", local_only)
