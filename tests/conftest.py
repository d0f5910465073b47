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
