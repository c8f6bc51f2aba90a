from collections import Counter

import numpy as np

from datamodules.samplers import EvaluationSampler, TrainSampler


def test_ranks_share_an_epoch_without_repeats_and_in_equal_steps():
    first, second = (list(TrainSampler([37], [1], 4, 0, rank, 2)) for rank in (0, 1))
    assert len(first) == len(second) == 4
    draws = [draw for batch in first + second for draw in batch]
    assert len({draw.position for draw in draws}) == len({draw.seed for draw in draws}) == 32


def test_a_dataset_smaller_than_a_batch_fills_one():
    [batch] = TrainSampler([3], [1], 6, 0, 0, 1)
    assert Counter(draw.position for draw in batch) == {0: 2, 1: 2, 2: 2}


def test_every_batch_has_each_datasets_share():
    for shares, counts in (([1, 1], {0: 4, 1: 4}), ([1, 3], {0: 2, 1: 6})):
        for batch in TrainSampler([100, 7], shares, 8, 0, 0, 1):
            assert Counter(draw.dataset for draw in batch) == counts


def test_evaluation_gives_each_frame_once_in_batches_of_one_size():
    sizes = np.array([(10, 10), (10, 20), (100, 100)] * 7)
    batches = [batch for rank in (0, 1) for batch in EvaluationSampler([sizes], 3, 5000, rank, 2)]
    assert sorted(draw.position for batch in batches for draw in batch) == list(range(21))
    shapes = {(*np.unique(sizes[[draw.position for draw in batch]], axis=0).flat, len(batch)) for batch in batches}
    assert shapes == {(10, 10, 3), (10, 10, 1), (10, 20, 3), (10, 20, 1), (100, 100, 1)}
