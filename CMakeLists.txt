cmake_minimum_required(VERSION 3.28)
project(assay VERSION 0.1.0 LANGUAGES CXX)

option(ASSAY_TESTS "Build the tests" OFF)
option(ASSAY_UNITY "Compile each folder as one unit: much faster, but it hides missing includes" ON)
option(ASSAY_PYTHON "Build the Python module" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# Fused multiply-adds would make results depend on the processor.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)

# Conda's compiler searches its own environment unasked, but clang-tidy must be told.
list(REMOVE_ITEM CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES "$ENV{CONDA_PREFIX}/include")

find_package(Boost CONFIG REQUIRED COMPONENTS process)
find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(EXPAT REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(spot REQUIRED IMPORTED_TARGET libspot)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/assay/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/assay/cli/")

# The report carries its style and script with it.
foreach(kind IN ITEMS css js)
  file(READ src/assay/report/page/page.${kind} page_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/assay/report/page/page.${kind})
endforeach()
configure_file(src/assay/report/page/assets.cpp.in page_assets.cpp @ONLY)

add_library(assay STATIC ${library_sources} ${PROJECT_BINARY_DIR}/page_assets.cpp)
add_library(assay::assay ALIAS assay)
target_include_directories(assay PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_compile_features(assay PUBLIC cxx_std_23)
target_link_libraries(
  assay PRIVATE Boost::process Eigen3::Eigen fmt::fmt hwy::hwy nlohmann_json::nlohmann_json
                PkgConfig::spot TBB::tbb Threads::Threads EXPAT::EXPAT ZLIB::ZLIB $<LINK_ONLY:simdjson::simdjson>)
# One file uses simdjson, whose header is large and whose macros concern no other.
set_source_files_properties(
  src/assay/formats/events/json_lines.cpp
  PROPERTIES COMPILE_DEFINITIONS $<TARGET_PROPERTY:simdjson::simdjson,INTERFACE_COMPILE_DEFINITIONS>
             INCLUDE_DIRECTORIES $<TARGET_PROPERTY:simdjson::simdjson,INTERFACE_INCLUDE_DIRECTORIES>)

# Most of a build goes to parsing and instantiating the same headers, which a folder's files then share,
# with those of its subfolders.
function(compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(REGEX REPLACE "^src/assay/([^/]+).*" "\\1" folder "${folder}")
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ASSAY_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
compile_by_folder(assay)
# Highway includes this file once more for each instruction set.
set_source_files_properties(src/assay/check/batch/lanes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB cli_sources CONFIGURE_DEPENDS src/assay/cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main.cpp$")
add_library(assay_front OBJECT ${cli_sources})
compile_by_folder(assay_front)
target_compile_definitions(assay_front PUBLIC ASSAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(assay_front PUBLIC assay CLI11::CLI11 fmt::fmt)

add_executable(assay_cli src/assay/cli/main.cpp)
set_target_properties(assay_cli PROPERTIES OUTPUT_NAME assay)
target_link_libraries(assay_cli PRIVATE assay_front)

if(ASSAY_PYTHON)
  add_subdirectory(python)
endif()

# A Python package carries the module alone.
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(ASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_executable(bench_batch benchmarks/speed/batch.cpp)
  target_link_libraries(bench_batch PRIVATE assay fmt::fmt hwy::hwy TBB::tbb)
endif()
