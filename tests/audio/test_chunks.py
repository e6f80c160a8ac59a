import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedlm_keras.audio.chunks import iterate_chunks, slice_blocks

BLOCK_LENGTHS = st.lists(st.integers(0, 40), min_size=1, max_size=8)


@given(BLOCK_LENGTHS, st.integers(1, 4), st.integers(0, 5), st.integers(0, 5))
def test_chunks_do_not_depend_on_block_boundaries(lengths, unit, before, after):
    rows = np.arange(1, sum(lengths) + 1)
    padded_rows = np.pad(rows, (before, 100))
    total_count = 0
    for chunk, unit_count in iterate_chunks(np.split(rows, np.cumsum(lengths)[:-1]), (5, 2), (before, after), unit):
        assert len(chunk) - before - after in (5 * unit, 2 * unit)
        assert chunk.tolist() == padded_rows[total_count * unit :][: len(chunk)].tolist()
        total_count += unit_count
    assert total_count == -(-len(rows) // unit)


@given(BLOCK_LENGTHS, st.integers(0, 200), st.integers(0, 200))
def test_sliced_blocks_equal_a_slice_of_their_concatenation(lengths, start, end):
    rows = np.arange(sum(lengths))
    blocks = slice_blocks(np.split(rows, np.cumsum(lengths)[:-1]), start, end)
    assert [row for block in blocks for row in block] == rows[start:end].tolist()
