name: assay
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Building
  - python=3.11 # Spot is built for no other
  - cxx-compiler
  - cmake
  - ninja
  - ccache
  - pkg-config
  - nanobind
  - scikit-build-core
  # Libraries
  - spot
  - libhwy
  - tbb-devel
  - libboost-devel
  - eigen
  - cli11
  - fmt
  - nlohmann_json
  - simdjson
  - expat
  - zlib
  # Run as programs
  - graphviz
  - mosquitto
  - nginx
  - redis-server
  # Packages
  - pyelftools
  - patchelf
  - wheel
  - rattler-build
  # Tests, linters and benchmarks
  - gtest
  - pytest
  - clang-tools=22
  - clang-22 # the headers that clang-tidy needs
  - ruff
  - mypy
  - matplotlib-base
  - time
  - pandas
  - distributed
  - ipykernel
  - pip
  - pip:
      - aalpy
      - gymnasium
      - stormpy
