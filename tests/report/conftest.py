import shutil

import pytest

from tests.report.browser import chromium


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on PATH")
    with chromium(program, tmp_path_factory.mktemp("chromium")) as opened:
        yield opened
