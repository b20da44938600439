"""A small version of `python -m benchmarks.workbench`, which measures 100,000 records against 1,000."""

import pytest

from benchmarks.workbench import measure


@pytest.mark.parametrize("kind", ["store", "inline"])
async def test_a_playground_starts_as_fast_on_many_records_as_on_few(tmp_path, kind):
    ratio, *_ = await measure(tmp_path, kind, sizes=[100, 3_000], rounds=30)
    assert ratio.met, ratio
