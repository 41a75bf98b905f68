import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# No test may reach a publisher, or the user's own cache.
_cache = tempfile.TemporaryDirectory(prefix="vsbench-data-")
os.environ.update(VSBENCH_OFFLINE="1", VSBENCH_DATA=_cache.name)
os.environ.setdefault("OMP_NUM_THREADS", "1")
if "://" not in os.environ.get("VSBENCH_MIRROR", "://"):
    os.environ["VSBENCH_MIRROR"] = str(Path(os.environ["VSBENCH_MIRROR"]).resolve())


def unavailable(what):
    """Skip, unless this is CI, which must have everything but a GPU."""
    if os.environ.get("VSBENCH_REQUIRE_ALL"):
        pytest.fail(f"{what} is required")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session")
def real():
    """The folder of real data that VSBENCH_MIRROR names."""
    folder = Path(os.environ.get("VSBENCH_MIRROR", "absent"))
    if not (folder / "expected/scores.tsv").exists():
        unavailable("the real data in VSBENCH_MIRROR")
    return folder


@pytest.fixture(scope="session")
def need():
    return unavailable


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a CUDA device")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")
