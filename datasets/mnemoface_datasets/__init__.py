"""Label readers, TFDS builders and augmentation."""
