"""An exported model on ONNX Runtime, with the interface of `graph.Graph` and no need for torch."""

from pathlib import Path

import numpy as np
import onnxruntime

from portrait_depth.files import reading
from portrait_depth.onnx_file import KIND, metadata_header
from portrait_depth.spec import read_header

FATAL_ONLY = 4


class OnnxGraph:
    def __init__(self, path: Path, threads: int) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = FATAL_ONLY
        with reading(path, KIND):
            # ONNX Runtime has one exception for every failure, so a missing file is found first.
            path.stat()
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
            self.spec = read_header(metadata_header(self._session.get_modelmeta().custom_metadata_map), path)
        self.inputs = [value.name for value in self._session.get_inputs()]
        self.outputs = [value.name for value in self._session.get_outputs()]

    def run(self, *arrays: np.ndarray) -> list[np.ndarray]:
        return self._session.run(self.outputs, dict(zip(self.inputs, arrays, strict=True)))
