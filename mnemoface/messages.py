"""The commands' messages to their user."""

import sys

from tqdm import tqdm


def say(message: object) -> None:
    """Writes a line to standard error, above any progress bar."""
    tqdm.write(f"mnemoface: {message}", file=sys.stderr)
