"""The short cut for labels that are all 0 and 1 reads nothing else."""

import pyarrow as pa
import pytest

from reportgen.load.cells.values import as_bits


def test_a_slice_of_zeros_and_ones_becomes_numbers():
    assert as_bits(pa.array(["yes", "1", "0", "1", "no"])[1:4]).to_pylist() == [1, 0, 1]


@pytest.mark.parametrize("cells", [["10", ""], ["0", "2"], ["/", "0"], ["1", None], ["01", "1"], ["", ""], ["é", ""]])
def test_other_text_stays_as_it_is(cells):
    assert as_bits(pa.array(cells)).to_pylist() == cells
