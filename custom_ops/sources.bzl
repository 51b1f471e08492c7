"""The op library's sources and compiler flags. BUILD and setup.py both read this file."""

SOURCES = [
    "kernels/extract_patches_op.cc",
    "kernels/fused_conv_op.cc",
    "kernels/project_patches_op.cc",
    "kernels/rasterize_op.cc",
    "kernels/standardize_op.cc",
    "kernels/threads.cc",
]

HEADERS = [
    "kernels/bilinear.h",
    "kernels/matrix_tiles.h",
    "kernels/op_api.h",
    "kernels/patch_sampler.h",
    "kernels/rounding.h",
    "kernels/simd.h",
    "kernels/threads.h",
    "kernels/triangle.h",
]

COPTS = [
    "-std=c++17",
    "-O3",
    "-g0",
    "-ffp-contract=fast",
    "-fopenmp-simd",
    "-fvisibility=hidden",
    "-pthread",
    "-Wno-psabi",
]
