import shutil

import pytest

from penstream.tools.testing.desktop import private_desktop


@pytest.fixture(scope="module")
def desktop():
    if not shutil.which("ibus-daemon"):
        pytest.skip("needs Debian's ibus")
    with private_desktop() as desktop:
        yield desktop
