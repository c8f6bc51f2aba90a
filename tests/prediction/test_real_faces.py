import numpy as np

from benchmarks.real_faces import errors_by_subject

# MediaPipe Face Mesh 0.10.21 on the same frames.
MEDIAPIPE_COLOUR_MM, MEDIAPIPE_INFRARED_MM = 4.34, 4.96


def test_the_shipped_model_measures_real_faces_better_than_mediapipe(estimator, real_data):
    scores = errors_by_subject(estimator, real_data / "faces" / "manifest.csv", 10000)
    colour, infrared = (
        np.mean([row for subject, row in scores.items() if subject.startswith("infrared") == wanted], axis=0)
        for wanted in (False, True)
    )
    assert colour[0] <= 0.75 * MEDIAPIPE_COLOUR_MM and colour[2] <= 5
    assert infrared[1] <= 0.85 * MEDIAPIPE_INFRARED_MM and infrared[2] <= 7
