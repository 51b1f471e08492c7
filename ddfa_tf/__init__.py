"""3DDFA: a cascade that fits a dense 3D face at any pose."""

from pathlib import Path

SHIPPED_WEIGHTS = Path(__file__).with_name("weights")
