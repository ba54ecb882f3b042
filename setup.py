"""Compile every module that has a .pxd beside it. Without a C compiler they stay Python."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

# Cython's own support code, once and not in every module, which cuts the build to a third.
SHARED = "dryrank._cython"
# Fused multiply-add would make compiled and interpreted times differ in the last bit.
FLAGS = ["-O2", "-g0", "-ffp-contract=off"] if os.name == "posix" else []
DIRECTIVES = {
    "language_level": 3,
    # The annotations are for mypy; the C types come from the .pxd files.
    "annotation_typing": False,
    "auto_pickle": False,
    "initializedcheck": False,
}


class BuildAllOrNothing(build_ext):
    """Compiled modules call each other in C, so a partial build could not be imported."""

    def run(self) -> None:
        try:
            super().run()
        except (BaseError, CCompilerError) as error:
            for output in self.get_outputs():
                Path(output).unlink(missing_ok=True)
            self.extensions = []
            self.warn(f"dryrank will run interpreted, which is slower: {error}")


def extension(declarations: Path) -> Extension:
    name = ".".join(declarations.relative_to("src").with_suffix("").parts)
    twin = declarations.with_suffix(".pyx")
    source = twin if twin.exists() else declarations.with_suffix(".py")
    return Extension(name, [str(source)], extra_compile_args=FLAGS)


setup(
    ext_modules=cythonize(
        [
            Extension(SHARED, ["build/c/_cython.c"], extra_compile_args=FLAGS),
            *(extension(path) for path in sorted(Path("src").rglob("*.pxd"))),
        ],
        shared_utility_qualified_name=SHARED,
        nthreads=os.cpu_count() or 1,
        build_dir="build/c",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
    ),
    cmdclass={"build_ext": BuildAllOrNothing},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
