import os
import subprocess
import sys
from pathlib import Path

import pytest

# Tests run side by side, so each keeps its numeric libraries to one thread.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture(scope="session")
def command():
    """The installed `nofluke` program."""
    return str(Path(sys.executable).with_name("nofluke"))


@pytest.fixture(scope="session")
def needs_torch():
    """PyTorch is large, so only CI must have it."""
    found = subprocess.run([sys.executable, "-c", "import skorch"], capture_output=True)
    if found.returncode and not os.environ.get("CI"):
        pytest.skip("the extra `torch` is not installed")
