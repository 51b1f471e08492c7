"""The morphable face model: its geometry, and fitting and profiling with it.

The model's frame is right-handed: x right, y up, z toward the viewer. Projected points have x
right, y down and z toward the viewer, all in the picture's units.
"""
