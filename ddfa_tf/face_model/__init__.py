"""Builds the shipped face model: `python -m ddfa_tf.face_model`."""
