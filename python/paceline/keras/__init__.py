"""The ring in Keras 3 on TensorFlow: each rank trains on its own share of the data."""

from paceline.keras._optimizer import distribute
from paceline.keras._synchronizer import Synchronizer, average_metrics, broadcast_weights

__all__ = ["Synchronizer", "average_metrics", "broadcast_weights", "distribute"]
