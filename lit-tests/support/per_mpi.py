"""A lit test format that runs a test once for each MPI if it mentions one."""

import copy
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test

MENTIONS_MPI = re.compile(rb"%(mpi|on_nodes|link_runtime|runtime)")


class MpiTest(lit.Test.Test):
    """One test file on one MPI, with temporary files of its own."""

    mpi: str

    def getFullName(self) -> str:
        return f"{super().getFullName()} [{self.mpi}]"

    def getExecPath(self) -> str:
        folder, name = os.path.split(super().getExecPath())
        return os.path.join(folder, self.mpi, name)


class PerMpiShTest(lit.formats.ShTest):
    def __init__(self, substitutions: dict[str, list[tuple[str, str]]]) -> None:
        super().__init__(execute_external=True)
        self.substitutions = substitutions

    def getTestsForPath(self, suite: Any, path: Any, lit_config: Any, config: Any) -> Iterator[Any]:
        for test in super().getTestsForPath(suite, path, lit_config, config):
            if MENTIONS_MPI.search(Path(test.getSourcePath()).read_bytes()):
                yield from (self.variant(test, mpi) for mpi in self.substitutions)
            else:
                yield test

    def variant(self, test: Any, mpi: str) -> MpiTest:
        config = copy.copy(test.config)
        config.substitutions = config.substitutions + self.substitutions[mpi]
        config.available_features = config.available_features | {mpi}
        result = MpiTest(test.suite, test.path_in_suite, config)
        result.mpi = mpi
        return result
