"""The task that both examples learn: scikit-learn's 1,797 handwritten digits, split one way."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split


class Images(NamedTuple):
    pixels: NDArray[np.float32]  # 64 a row, from 0 to 1
    labels: NDArray[np.int64]


def load() -> tuple[Images, Images]:
    """The images to train on, and those to validate on."""
    pixels, labels = load_digits(return_X_y=True)
    train_pixels, val_pixels, train_labels, val_labels = train_test_split(
        (pixels / 16).astype(np.float32), labels, test_size=0.25, random_state=0, stratify=labels
    )
    return Images(train_pixels, train_labels), Images(val_pixels, val_labels)
