"""Seconds to render a frame on one core.

python -m benchmarks.rendering
"""

import time

from datamodules.parallel import use_one_thread
from datamodules.synthetic.generator import GeneratorSettings, render_frame

CASES = [("head", 96, 96, 60), ("scene", 256, 256, 60), ("head", 256, 256, 60), ("scene", 480, 640, 15)]


def main() -> None:
    use_one_thread()
    print("| Size | Framing | Seconds a frame |\n| --- | --- | ---: |")
    for framing, height, width, count in CASES:
        settings = GeneratorSettings(seed=7, height=height, width=width, framing=framing)
        render_frame(settings, count)
        start = time.perf_counter()
        for index in range(count):
            render_frame(settings, index)
        print(f"| {width}x{height} | {framing} | {(time.perf_counter() - start) / count:.3f} |")


if __name__ == "__main__":
    main()
