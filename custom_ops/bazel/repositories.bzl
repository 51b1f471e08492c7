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
    hdrs = glob(["include/**/*.h"]),
    defines = {defines},
    includes = ["include"],
    visibility = ["//visibility:public"],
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

    for folder in ["tensorflow", "tsl", "xla"]:
        ctx.symlink("{}/{}".format(found["include"], folder), "include/" + folder)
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

def _stand_in(ctx):
    ctx.file("BUILD", "")
    for name, content in ctx.attr.files.items():
        ctx.file(name, content)

stand_in = repository_rule(
    doc = "A repository that holds just the given files.",
    implementation = _stand_in,
    attrs = {"files": attr.string_dict()},
)
