workspace(name = "mnemoface")

load("//custom_ops/bazel:repositories.bzl", "installed_cuda", "installed_tensorflow", "stand_in")

installed_tensorflow(name = "tensorflow")

installed_cuda(name = "cuda")

# Bazel's built-in setup loads these three. Stand-ins let it build without a network.
stand_in(
    name = "rules_cc",
    files = {
        "cc/BUILD": "",
        "cc/defs.bzl": "\n".join([
            "def {0}(**kwargs):\n    native.{0}(**kwargs)".format(rule)
            for rule in ["cc_binary", "cc_library", "cc_toolchain", "cc_toolchain_suite"]
        ]),
    },
)

stand_in(
    name = "bazel_skylib",
    files = {"bzl_library.bzl": "def bzl_library(**kwargs):\n    pass"},
)

stand_in(
    name = "rules_python",
    files = {
        "python/BUILD": "",
        "python/defs.bzl": "\n".join([
            "def {}(**kwargs):\n    pass".format(rule)
            for rule in ["py_binary", "py_library", "py_test"]
        ]),
    },
)
