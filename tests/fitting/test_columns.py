import numpy as np
import pandas as pd
import polars as pl
import pytest

from nofluke.fitting.columns import Withhold

TABLE = {"size": [None, 2.5, 3.5], "colour": ["red", "blue", "blue"], "count": [1, 2, 3]}


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame(TABLE).cast({"colour": pl.Categorical}),
        pd.DataFrame(TABLE, index=[9, 4, 4]).astype({"colour": "category"}),
        pd.DataFrame(TABLE).set_axis([2, 0, 1], axis=1),
    ],
)
def test_withheld_columns_are_dropped_or_made_constant_in_their_own_type(frame):
    before = repr(frame)
    assert list(Withhold([0, 1], blank=False).fit_transform(frame).columns) == [frame.columns[2]]
    blanked = Withhold([0, 1], blank=True).fit(frame).transform(frame[1:])
    assert np.asarray(blanked).tolist() == [[2.5, "red", 2], [2.5, "red", 3]]
    assert list(blanked.dtypes) == list(frame.dtypes) and repr(frame) == before
