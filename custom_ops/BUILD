load(":sources.bzl", "COPTS", "HEADERS", "SOURCES")

# Later GPUs compile the last one's PTX as they load it.
ARCHITECTURES = ["75", "80", "86", "89", "90"]

config_setting(
    name = "cuda",
    define_values = {"cuda": "true"},
)

cc_binary(
    name = "libmnemoface_ops.so",
    srcs = SOURCES + HEADERS,
    copts = COPTS,
    linkopts = ["-pthread"],
    linkshared = True,
    deps = ["@tensorflow"] + select({
        ":cuda": [":gpu"],
        "//conditions:default": [],
    }),
)

cc_library(
    name = "gpu",
    srcs = HEADERS + [
        "gpu_kernels.pic.o",
        "kernels/gpu/register.cc",
    ],
    copts = COPTS,
    # Our copy of the CUDA runtime must not bind to TensorFlow's, which may be another version.
    linkopts = [
        "-Wl,--exclude-libs,ALL",
        "-ldl",
        "-lrt",
    ],
    linkstatic = True,
    tags = ["manual"],
    deps = [
        "@cuda//:runtime",
        "@tensorflow//:cpp_api",
    ],
    alwayslink = True,
)

genrule(
    name = "gpu_kernels",
    srcs = HEADERS + glob(["kernels/gpu/*.h"]) + ["kernels/gpu/kernels.cu"],
    outs = ["gpu_kernels.pic.o"],
    cmd = " ".join([
        "$(location @cuda//:nvcc) -c $(location kernels/gpu/kernels.cu) -o $@ -std=c++17 -O3",
        "-Xcompiler=-fPIC,-fvisibility=hidden -Werror=all-warnings",
        "-gencode=arch=compute_{0},code=compute_{0}".format(ARCHITECTURES[-1]),
    ] + ["-gencode=arch=compute_{0},code=sm_{0}".format(number) for number in ARCHITECTURES]),
    tags = ["manual"],
    tools = ["@cuda//:nvcc"],
)
