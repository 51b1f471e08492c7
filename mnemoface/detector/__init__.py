"""The face detector: a small network that runs once on each level of an image pyramid."""

from pathlib import Path

SHIPPED_WEIGHTS = Path(__file__).with_name("weights")
