find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# One program for each folder that has tests: test_check, test_belief and so on.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
foreach(source IN LISTS test_sources)
  cmake_path(GET source PARENT_PATH folder)
  if(NOT TARGET test_${folder})
    add_executable(test_${folder})
    set_target_properties(test_${folder} PROPERTIES UNITY_BUILD ${ASSAY_UNITY} UNITY_BUILD_BATCH_SIZE 0)
    target_include_directories(test_${folder} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    # The work is done in the library; optimising the tests would only slow the build.
    target_compile_options(test_${folder} PRIVATE -O0)
    target_link_libraries(test_${folder} PRIVATE assay fmt::fmt GTest::gtest_main)
    gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  endif()
  target_sources(test_${folder} PRIVATE ${source})
endforeach()
