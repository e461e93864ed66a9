import warnings

import pytest

from nofluke import NoflukeWarning


@pytest.fixture(autouse=True)
def _quiet():
    """Results carry their warnings as text, which is where these tests look."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NoflukeWarning)
        yield
