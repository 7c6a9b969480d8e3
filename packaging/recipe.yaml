package:
  name: assay-mdp
  version: 0.1.0

source:
  path: ..

build:
  number: 0
  python:
    entry_points: [assay = assay.__main__:main]
  script:
    content: $PYTHON -m pip install --verbose --no-deps --no-build-isolation .
    env:
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("CMAKE_BUILD_PARALLEL_LEVEL", default="") }}
      CMAKE_CXX_COMPILER_LAUNCHER: ccache
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default=".ccache") }}
      CCACHE_COMPILERCHECK: content # The compiler is installed afresh for each build.

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - ccache
    - cmake
    - ninja
    - pkg-config
  host:
    - python 3.11.* # Spot is built for no other
    - pip
    - nanobind
    - scikit-build-core
    - cli11
    - eigen
    - expat
    - fmt
    - libboost-devel
    - libhwy
    - nlohmann_json
    - simdjson
    - spot
    - tbb-devel
    - zlib
  run:
    - python
    - graphviz
    - ${{ pin_compatible("spot", upper_bound="x.x") }}

tests:
  - script:
      - assay verify --run 'python examples/retry/service.py' -p 'P<=0.5 [ F "lost" ]' --labels lost
      # Without a configuration of its own, pytest would find the checkout's, and import from there.
      - pytest -c /dev/null -p no:cacheprovider examples/pytest
    requirements:
      run: [pytest]
    files:
      source: [examples/retry/service.py, examples/pytest/test_delivery.py]

about:
  summary: Verify probabilistic requirements of a black-box system by experiment
  license: GPL-3.0-or-later
  license_file: LICENSE
