"""What the methods share: geometry, metrics, layers, model files and the training loop."""
