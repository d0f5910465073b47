from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real ink and captures beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared, the real ink and captures")
    return SHARED


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail the run if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--forbid-skips") and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, and --forbid-skips is set.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
