"""Prints MediaPipe Face Mesh's milliseconds a photo. `benchmarks.prediction` runs it with another interpreter.

python face_mesh.py PHOTOS.npy
"""

import sys
import time

import mediapipe
import numpy as np

if __name__ == "__main__":
    seconds = []
    with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True) as mesh:
        for photo in list(np.load(sys.argv[1])) * 5:
            start = time.perf_counter()
            # A photo in which it finds no face skips the landmark network.
            if mesh.process(photo).multi_face_landmarks:
                seconds.append(time.perf_counter() - start)
    print(1000 * np.median(seconds))
