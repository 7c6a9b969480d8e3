find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(assay_python NB_SUPPRESS_WARNINGS NB_DOMAIN assay ${binding_sources})
compile_by_folder(assay_python)
set_target_properties(assay_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(assay_python PRIVATE assay_front)

if(SKBUILD)
  set_target_properties(assay_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS assay_python DESTINATION assay)
else()
  # Beside the sources, so that the package can be imported from this folder.
  set_target_properties(assay_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/assay)
endif()
