import os
from pathlib import Path

import pytest

os.environ.setdefault("SCIPY_ARRAY_API", "1")  # one of scikit-learn's estimator checks is skipped without it


def unavailable(reason):
    """Skip a test on a plain machine; in CI, where everything is provided, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        unavailable("needs the real data in ../shared, which is not part of the project")
    return folder
