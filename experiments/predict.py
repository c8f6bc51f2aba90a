"""Depth in metres for a photo, folder, manifest, video or webcam: python -m experiments.predict input=photo.jpg"""

import os

from omegaconf import DictConfig

from experiments.allocator import keep_freed_memory
from experiments.command import launch
from experiments.settings import plain


def main(config: DictConfig) -> None:
    settings = plain(config)
    # A bad video gets one line of ours, and not a page of theirs.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

    from experiments.prediction.batch import predict

    keep_freed_memory()
    predict(settings)


if __name__ == "__main__":
    launch(main, "predict", __doc__)
