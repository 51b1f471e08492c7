"""The op library's sources and compiler flags. BUILD and setup.py both read this file."""

SOURCES = [
    "kernels/fused_conv_op.cc",
    "kernels/halve.cc",
    "kernels/patches_cpu.cc",
    "kernels/project_patches_op.cc",
    "kernels/raster_cpu.cc",
    "kernels/register.cc",
    "kernels/standardize_op.cc",
    "kernels/threads.cc",
]

HEADERS = [
    "kernels/bilinear.h",
    "kernels/devices.h",
    "kernels/extract_patches_op.h",
    "kernels/matrix_tiles.h",
    "kernels/op_api.h",
    "kernels/patch_sampler.h",
    "kernels/patches.h",
    "kernels/raster.h",
    "kernels/rasterize_op.h",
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
