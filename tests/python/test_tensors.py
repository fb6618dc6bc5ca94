"""RaggedTensor and SparseTensor, as containers of rows."""

import pickle

import numpy as np
import pytest

import exampled
from support.tensors import exact

ROWS = [[[1], [2, 3]], [], [[], [4, 5, 6], [7]]]
NESTED = exampled.RaggedTensor(
    np.arange(1, 8), (np.array([0, 2, 2, 5]), np.array([0, 1, 3, 3, 6, 7]))
)


def test_a_ragged_tensor_is_a_sequence_of_rows():
    assert (len(NESTED), NESTED.row_lengths().tolist()) == (3, [2, 0, 3])
    assert [row.to_list() for row in NESTED] == [NESTED[i].to_list() for i in range(-3, 0)] == ROWS
    assert NESTED[np.int64(2)][1].tolist() == [4, 5, 6]
    for part in slice(1, None), slice(-9, 1), slice(2, 1), slice(7, 9):
        assert NESTED[part].to_list() == ROWS[part]
    with pytest.raises(IndexError, match="no row 3"):
        NESTED[3]
    assert exact(pickle.loads(pickle.dumps(NESTED))) == exact(NESTED)


def test_a_ragged_tensor_is_padded_in_every_dimension():
    gap = [-1, -1, -1]
    assert NESTED.to_dense(-1).tolist() == [
        [[1, -1, -1], [2, 3, -1], gap],
        [gap, gap, gap],
        [gap, [4, 5, 6], [7, -1, -1]],
    ]
    pairs = exampled.RaggedTensor(np.array([[b"a", b"b"]], object), (np.array([0, 0, 1]),))
    assert pairs.to_dense().tolist() == [[[b"", b""]], [[b"a", b"b"]]]
    assert NESTED[0:0].to_dense().shape == (0, 0, 0)


@pytest.mark.parametrize("default", [-100, np.int64(-100), np.int64(65536), 0.5, float("nan")])
def test_padding_that_the_values_cannot_hold_is_refused(default):
    values = np.array([7], np.uint16)
    ragged = exampled.RaggedTensor(values, (np.array([0, 0, 1]),))
    sparse = exampled.SparseTensor(np.array([[1, 0]]), values, np.array([2, 1]))
    for tensor in ragged, sparse:
        assert tensor.to_dense(np.float32(65535)).tolist() == [[65535], [7]]
        with pytest.raises(ValueError, match="uint16 cannot hold"):
            tensor.to_dense(default)


def test_a_sparse_tensor_has_the_length_of_its_first_dimension():
    tensor = exampled.SparseTensor(np.array([[4, 0]]), np.array([7]), np.array([5, 1]))
    indices, values, dense_shape = tensor
    assert (len(tensor), indices[0, 0], values[0], dense_shape[1]) == (5, 4, 7, 1)


def test_a_feature_list_that_is_sought_in_the_batch_says_where_it_is():
    spec = {"sequence_features": {"clicks": exampled.RaggedFeature("int64")}}
    batch = exampled.parse([b""], spec)
    with pytest.raises(KeyError, match=r"clicks is in batch\.sequences"):
        batch["clicks"]
    for each in batch, exampled.Batch():
        with pytest.raises(KeyError, match=r"^'views'$"):
            each["views"]
    assert batch.get("clicks") is None
