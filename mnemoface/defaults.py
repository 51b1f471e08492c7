"""Defaults that the API and the command line share. This module imports nothing slow."""

MODES = ("2d",)
MIN_SCORE = 0.5
MIN_FACE = 32
OUTPUTS = ("overlay", "pts")
