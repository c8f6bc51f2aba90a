"""From radiance to the picture that a camera saves: exposure, focus, noise, tone and compression."""

import cv2
import numpy as np
from numpy.random import Generator

from datamodules.synthetic.textures import log_uniform, mix, tint

LUMA = np.array([0.25, 0.65, 0.1], dtype=np.float32)


def develop(radiance: np.ndarray, subject: np.ndarray, target: float, infrared: bool, rng: Generator) -> np.ndarray:
    """(H, W, 3) linear light to uint8. The mean of the `subject` pixels is exposed to about `target`."""
    luminance = radiance @ LUMA
    metered = luminance[subject].mean() if subject.any() else luminance.mean()
    light = radiance * (tint(rng, 0.05)[:, 0] * np.float32(target * np.exp(rng.normal(0, 0.3)) / (metered + 1e-6)))
    # The least blur stands in for the pixel's own area, since each was sampled at one point.
    light = cv2.GaussianBlur(light, (0, 0), 0.45 + rng.exponential(0.15))
    if rng.random() < 0.3:
        glare = cv2.blur(light, (min(light.shape[:2]) // 12 | 1,) * 2)
        light = mix(light, glare, rng.uniform(0, 0.15))
    if rng.random() < 0.05:
        streak = cv2.line(np.zeros((7, 7), np.float32), (3, 3), rng.integers(0, 7, 2).tolist(), (1.0,))
        streak = streak + streak[::-1, ::-1]
        light = cv2.filter2D(light, -1, streak / streak.sum())
    shoulder = rng.uniform(0, 0.7)
    light = np.maximum(light, 1e-6)
    # Infrared pictures are stretched for viewing by any curve up to a logarithm.
    gamma = log_uniform(rng, 1.3, 4.2) if infrared else rng.uniform(1.8, 2.5)
    image = cv2.pow(np.minimum(light * (1 + shoulder * 0.6) / (1 + shoulder * light), 1), 1 / gamma)
    black = max(gamma - 2.5, 0) * rng.uniform(0.05, 0.2)
    image = np.maximum(image - black, 0) / (1 - black)
    image = mix(image, image * image * (3 - 2 * image), rng.uniform(0, 0.6))
    saturation = 0 if infrared or rng.random() < 0.04 else rng.uniform(0.7, 1.2)
    image = cv2.transform(image, mix(np.tile(LUMA, (3, 1)), np.eye(3), saturation))
    image = image + rng.standard_normal((*image.shape[:2], 1), dtype=np.float32) * log_uniform(rng, 0.001, 0.018)
    picture = cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)
    if rng.random() < 0.4:
        encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return picture
