"""spack repo add packaging/spack/spack_repo/mpilint && spack install mpi-lint"""

from pathlib import Path
from typing import List  # Spack runs on Python 3.6, where list[str] is an error.

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import conflicts, depends_on, requires, variant, version


class MpiLint(CMakePackage):
    """Finds faults in MPI programs, at compile time and at run time."""

    # The checkout that holds this file.
    git = Path(__file__).resolve().parents[6].as_uri()
    version("main", branch="main")

    variant("plugin", default=True, description="Build the Clang plugin and 'mpi-lint check'")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("mpi")
    depends_on("cli11@2.1:")
    depends_on("elfutils")
    depends_on("fmt@9")
    depends_on("highway@1.0.3:")
    depends_on("nlohmann-json@3.11:")
    depends_on("xxhash@0.8:")
    # The runtime embeds libz.a, so another provider of zlib-api will not do.
    depends_on("zlib +pic")
    # Without link_llvm_dylib, libclang-cpp holds a second copy of LLVM.
    depends_on("llvm@17:22 +clang +llvm_dylib +link_llvm_dylib", when="+plugin")

    requires("platform=linux")
    conflicts("%gcc@:11", msg="mpi-lint is written in C++20")

    def cmake_args(self) -> List[str]:
        arguments = [
            self.define("MPILINT_MPI_WRAPPERS", self.spec["mpi"].mpicc),
            self.define("MPILINT_RUNTIME_ONLY", self.spec.satisfies("~plugin")),
        ]
        if self.spec.satisfies("+plugin"):
            llvm_config = self.spec["llvm"].prefix.bin.join("llvm-config")
            arguments.append(self.define("MPILINT_LLVM_CONFIG", llvm_config))
        return arguments
