"""The lit suite. README.md describes the substitutions."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

config: Any
lit_config: Any

root = os.path.join(config.source_dir, "lit-tests")
support = os.path.join(root, "support")
lib = os.path.join(config.build_dir, "lib")
sys.path.insert(0, support)
from per_mpi import PerMpiShTest

config.name = "mpi-lint"
config.suffixes = [".c", ".cpp", ".f90", ".test"]
config.excludes = ["Inputs", "support"]
config.test_source_root = root
config.test_exec_root = os.path.join(config.build_dir, "lit-tests")

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.build_dir, "bin"),
        os.path.join(config.test_exec_root, "bin"),
        config.test_tools_dir,
        config.environment["PATH"],
    ]
)
config.environment.update(
    MPILINT_CACHE_DIR=os.path.join(config.test_exec_root, "cache"),
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_mpi_yield_when_idle="1",
    # Probing for network hardware would take most of a short job's time.
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_odls_base_sigkill_timeout="0",
)
if config.sanitizers:
    # The tests crash on purpose, MPI leaks, and ThreadSanitizer's own status is the runtime's 66.
    common = "exitcode=99:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0"
    for tool, options in {
        "ASAN": "detect_leaks=0",
        "UBSAN": "print_stacktrace=1",
        "TSAN": f"halt_on_error=1:report_signal_unsafe=0:history_size=7:suppressions={support}/thread-sanitizer.supp",
    }.items():
        name = f"{tool}_OPTIONS"
        config.environment[name] = f"{common}:{options}:{os.environ.get(name, '')}"


def mpi_substitutions(abi: str, mpi: dict[str, str]) -> list[tuple[str, str]]:
    launcher = f"timeout -k 5 60 {mpi['EXEC']}" + (" --oversubscribe" if abi == "openmpi" else "")
    includes = " ".join(f"-isystem {folder}" for folder in mpi["INCLUDE_DIRS"].split(";"))
    # A sanitizer's library must be the program's first. Its undefined behaviour is often on purpose.
    sanitize = f" -fsanitize={config.sanitizers} -fno-sanitize=undefined" * bool(config.sanitizers)
    return [
        ("%mpicc", mpi["CC"] + sanitize),
        ("%mpicxx", mpi["CXX"] + sanitize),
        ("%mpifort", mpi["FORT"] + sanitize),
        ("%mpiexec", launcher),
        ("%mpi_includes", includes),
        (r"%mpi\b", abi),
        ("%on_nodes", f"{support}/on-nodes {abi} '{launcher}'"),
        ("%runtime", f"{lib}/libmpilint-{abi}.so"),
        ("%link_runtime", f"-L{lib} -Wl,-rpath,{lib} -Wl,--no-as-needed -lmpilint-{abi}"),
    ]


config.test_format = PerMpiShTest(
    {abi: mpi_substitutions(abi, mpi) for abi, mpi in config.mpis.items()}
)
config.substitutions += [
    ("%clangxx", f"{config.clang}++"),
    ("%clang", config.clang),
    ("%cmake", config.cmake),
    ("%plugin", f"{lib}/mpi-lint/mpilint-plugin.so"),
    ("%exits", f"{support}/exits"),
    ("%python", sys.executable),
    ("%include", f"{config.build_dir}/include"),
    ("%build", config.build_dir),
    ("%root", config.source_dir),
]


def system_python_has(module: str) -> bool:
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{module}'))"
    python = "/usr/bin/python3"
    return os.path.exists(python) and subprocess.call([python, "-c", probe]) == 0


def may_attach() -> bool:
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    return not scope.exists() or int(scope.read_text()) <= (2 if os.geteuid() == 0 else 0)


features = {
    "plugin": config.clang,
    f"llvm-{config.llvm_version}": config.clang,
    "sanitizer": config.sanitizers,
    "root": os.geteuid() == 0,
    "x86-64": platform.machine() == "x86_64",
    "both-mpis": len(config.mpis) == 2,
    "fortran": shutil.which("gfortran"),
    "chromium": shutil.which("chromium"),
    "mpi4py": system_python_has("mpi4py"),
    "h5py": system_python_has("h5py"),
    "ptrace": may_attach(),
    "cuda": shutil.which("nvcc"),
    "hip": os.path.exists("/usr/include/hip/hip_runtime.h"),
    "kokkos": os.path.exists("/usr/include/trilinos/Kokkos_Core.hpp"),
}
config.available_features |= {name for name, present in features.items() if present}
