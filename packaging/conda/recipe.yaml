# rattler-build build --recipe packaging/conda --variant-config packaging/conda/variants.yaml -c conda-forge
package:
  name: mpi-lint
  version: 0.1.0

source:
  path: ../..

build:
  skip: not linux
  string: ${{ mpi }}_llvm${{ llvm }}_h${{ hash }}
  script:
    # With this flag the linker takes libdw to need the copy of zlib that is hidden in our programs.
    - export LDFLAGS="${LDFLAGS//-Wl,--allow-shlib-undefined/}"
    - >-
      cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX
      -DMPILINT_MPI_WRAPPERS=$PREFIX/bin/mpicc -DMPILINT_LLVM_CONFIG=$PREFIX/bin/llvm-config
    - cmake --build build-conda --target install -j $CPU_COUNT

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.21
    - ninja
  host:
    - ${{ mpi }}
    - clangdev ${{ llvm }}.*
    - llvmdev ${{ llvm }}.*
    - cli11
    - elfutils
    - fmt 9.*
    - libhwy
    - nlohmann_json
    - xxhash
    - zlib
  run:
    - clangxx ${{ llvm }}.*
    - libclang-cpp ${{ llvm }}.*
  ignore_run_exports:
    # These are compiled in.
    by_name: [fmt, libhwy, xxhash, libzlib]

tests:
  - script:
      - mpi-lint config --runtime
      - mpi-lint check $PREFIX/share/mpi-lint/docs/examples/reservoir.c -- | grep divergent-collective

about:
  summary: Finds faults in MPI programs, at compile time and at run time
