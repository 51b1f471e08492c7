"""Repository rules that need no configure step and no download."""

_DESCRIBE = """
import json, tensorflow as tf
print(json.dumps({
    "include": tf.sysconfig.get_include(),
    "lib": tf.sysconfig.get_lib(),
    "compile_flags": tf.sysconfig.get_compile_flags(),
    "link_flags": tf.sysconfig.get_link_flags(),
}))
"""

_BUILD = """
cc_library(
    name = "tensorflow",
    srcs = [{library}],
    hdrs = glob(["include/tensorflow/**/*.h", "include/tsl/**/*.h", "include/xla/**/*.h"]),
    defines = {defines},
    includes = ["include"],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "cpp_api",
    hdrs = glob(["include/**"], exclude = ["include/external/**"]),
    defines = ["NDEBUG"],
    visibility = ["//visibility:public"],
    deps = [":tensorflow"],
)
"""

def _installed_tensorflow(ctx):
    python = ctx.which("python3")
    if not python:
        fail("python3 is not on the PATH")
    result = ctx.execute([python, "-c", _DESCRIBE])
    if result.return_code:
        fail("{} cannot import TensorFlow. Install it there, or activate an environment that has it.\n{}".format(python, result.stderr))
    found = json.decode(result.stdout.splitlines()[-1])
    library = [flag[len("-l:"):] for flag in found["link_flags"] if flag.startswith("-l:")][0]

    ctx.symlink(found["include"], "include")
    ctx.symlink("{}/{}".format(found["lib"], library), library)
    ctx.file("BUILD", _BUILD.format(
        library = repr(library),
        defines = [flag[len("-D"):] for flag in found["compile_flags"] if flag.startswith("-D")],
    ))

installed_tensorflow = repository_rule(
    doc = "The headers and the library of the TensorFlow that the python3 on the PATH imports.",
    implementation = _installed_tensorflow,
    environ = ["PATH"],
    local = True,
)

_CUDA_BUILD = """
exports_files(["nvcc"])

cc_library(
    name = "runtime",
    srcs = ["libcudart_static.a"],
    visibility = ["//visibility:public"],
)
"""

def _installed_cuda(ctx):
    nvcc = ctx.which("nvcc")
    if not nvcc:
        fail("--config=cuda needs nvcc on the PATH")
    ctx.file("nvcc", '#!/bin/sh\nexec "{}" "$@"\n'.format(nvcc), executable = True)

    # A dry run shows where nvcc itself would look for the runtime.
    words = ctx.execute([nvcc, "--dryrun", "any.cu"]).stderr.replace('"', " ").split(" ")
    runtimes = [ctx.path(word[2:] + "/libcudart_static.a") for word in words if word.startswith("-L")]
    runtimes = [path for path in runtimes if path.exists]
    if not runtimes:
        fail("the CUDA toolkit of {} has no libcudart_static.a".format(nvcc))
    ctx.symlink(runtimes[0], "libcudart_static.a")
    ctx.file("BUILD", _CUDA_BUILD)

installed_cuda = repository_rule(
    doc = "The nvcc on the PATH, and its runtime library.",
    implementation = _installed_cuda,
    environ = ["PATH"],
    local = True,
)

def _stand_in(ctx):
    ctx.file("BUILD", "")
    for name, content in ctx.attr.files.items():
        ctx.file(name, content)

stand_in = repository_rule(
    doc = "A repository that holds just the given files.",
    implementation = _stand_in,
    attrs = {"files": attr.string_dict()},
)
