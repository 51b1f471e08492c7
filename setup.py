"""Builds the op library. All else about the distribution is in pyproject.toml."""

import importlib.util
import runpy
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SPEC = runpy.run_path("custom_ops/sources.bzl")


class BuildOps(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        # TensorFlow loads the library, so its name carries no Python version.
        return str(Path(*fullname.split("."))) + ".so"

    def build_extension(self, ext: Extension) -> None:
        if sys.platform != "linux" or not importlib.util.find_spec("tensorflow"):
            self.warn("no op library is built on this system; stock TensorFlow ops will be used")
            return
        import tensorflow as tf

        ext.extra_compile_args = [*tf.sysconfig.get_compile_flags(), *SPEC["COPTS"]]
        ext.extra_link_args = [*tf.sysconfig.get_link_flags(), "-pthread"]
        super().build_extension(ext)


ops = Extension(
    "mnemoface_ops.libmnemoface_ops",
    sources=[f"custom_ops/{name}" for name in SPEC["SOURCES"]],
    depends=[f"custom_ops/{name}" for name in [*SPEC["HEADERS"], "sources.bzl"]],
    language="c++",
    optional=True,  # Without a compiler the package still installs, and runs on stock ops.
)

setup(
    ext_modules=[ops],
    cmdclass={"build_ext": BuildOps},
    # On a case-insensitive disk, "build" would collide with Bazel's BUILD file.
    options={"build": {"build_base": "_build"}},
)
