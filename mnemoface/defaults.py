"""Defaults and limits that the API and the command line share. This module imports nothing slow."""

MODES = ("2d", "3d", "both")
MIN_SCORE = 0.5
MIN_FACE = 32
FPS = 30.0

MOST_FACES = 10_000
MOST_PIXELS = 400_000_000  # For the commands. The API leaves Pillow's limit to its host.

OUTPUTS_3D = ("obj", "ply", "glb", "depth", "pncc")
OUTPUTS = ("overlay", "pts", "coco", "dlib", "crop", "mask", *OUTPUTS_3D)
CLIP_OUTPUTS = ("overlay", "csv")
EXPORT_FORMATS = ("savedmodel", "onnx", "litert")
CROP_STYLES = ("arcface", "ffhq")
