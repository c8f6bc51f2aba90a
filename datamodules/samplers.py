"""Which frames make up each batch. A key is (dataset, position in it).

Both samplers derive from DistributedSampler only so that Lightning leaves them in place: its own would pad.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from torch.utils.data import DistributedSampler


class Draw(NamedTuple):
    """`seed` decides a training sample's augmentation, so no worker holds any random state."""

    dataset: int
    position: int
    seed: tuple[int, ...] = ()


class TrainSampler(DistributedSampler):
    """Full batches in an order that depends only on the seed and the epoch.

    An epoch draws as many samples as the datasets have frames. Each dataset gives its share of them, spread evenly
    over the batches, and repeats no frame before it has given them all.
    """

    def __init__(
        self, lengths: Sequence[int], shares: Sequence[float], batch_size: int, seed: int, rank: int, ranks: int
    ) -> None:
        super().__init__(range(sum(lengths)), ranks, rank, seed=seed)  # type: ignore[arg-type]
        self.lengths = lengths
        self.shares = np.array(shares) / sum(shares)
        self.batch_size = batch_size

    def __len__(self) -> int:
        return max(1, sum(self.lengths) // (self.batch_size * self.num_replicas))

    def __iter__(self) -> Iterator[list[Draw]]:
        epoch, rng = self.epoch, np.random.default_rng([self.seed, self.epoch])
        total = len(self) * self.num_replicas * self.batch_size
        # A dataset's k-th sample falls due at k / share, and samples are taken in the order in which they fall due.
        due = (np.arange(total) + rng.random((len(self.shares), 1))) / self.shares[:, None]
        datasets = np.argsort(due, axis=None, kind="stable")[:total] // total
        positions = np.zeros(total, int)
        for dataset, length in enumerate(self.lengths):
            if count := int((datasets == dataset).sum()):
                rounds = [rng.permutation(length) for _ in range(-(-count // length))]
                positions[datasets == dataset] = np.concatenate(rounds)[:count]
        for slots in np.arange(total).reshape(-1, self.batch_size)[self.rank :: self.num_replicas].tolist():
            yield [Draw(int(datasets[slot]), int(positions[slot]), (self.seed, epoch, slot)) for slot in slots]


class EvaluationSampler(DistributedSampler):
    """Every frame once over all ranks, in batches of one size of frame.

    sizes: for each dataset, (N, 2) heights and widths.
    batch_pixels: large frames come fewer to a batch, so that they need no more memory than this many pixels.
    """

    def __init__(self, sizes: Sequence[np.ndarray], batch_size: int, batch_pixels: int, rank: int, ranks: int) -> None:
        keys = [Draw(dataset, position) for dataset, found in enumerate(sizes) for position in range(len(found))]
        super().__init__(keys, ranks, rank, shuffle=False)  # type: ignore[arg-type]
        by_size: dict[tuple[int, int], list[Draw]] = {}
        for key in keys[rank::ranks]:
            by_size.setdefault(tuple(sizes[key.dataset][key.position].tolist()), []).append(key)
        self.batches = []
        for (height, width), group in by_size.items():
            step = max(1, min(batch_size, batch_pixels // (height * width)))
            self.batches += [group[start : start + step] for start in range(0, len(group), step)]

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[list[Draw]]:
        return iter(self.batches)
