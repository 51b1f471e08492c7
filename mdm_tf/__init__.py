"""The Mnemonic Descent Method: a recurrent network that descends to facial landmarks."""

from pathlib import Path

SHIPPED_WEIGHTS = Path(__file__).with_name("weights")
