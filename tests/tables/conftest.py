import io
import warnings

import pytest

from nofluke import NoflukeWarning, read_table


@pytest.fixture(autouse=True)
def _quiet_notes():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NoflukeWarning)
        yield


@pytest.fixture
def read():
    """Read text or bytes as a file."""

    def read(content, **options):
        data = content.encode() if isinstance(content, str) else content
        return read_table(io.BytesIO(data), **options)

    return read


@pytest.fixture
def column(read):
    """A table whose column 'v' holds these cells."""

    def column(*cells, separator=",", **options):
        rows = [f'r{i}{separator}"{cell}"' for i, cell in enumerate(cells)]
        return read("\n".join([f"row{separator}v", *rows]), **options)

    return column
