# One platform's core, and an extension module for each Python in PYTHONS. zig.py configures it.
cmake_minimum_required(VERSION 3.20...4.0)

# Zig's target decides the platform. CMake is told Linux for all, so it looks for no other tools.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(modules LANGUAGES CXX)
set(CMAKE_CXX_CREATE_SHARED_MODULE
    "<CMAKE_CXX_COMPILER> -shared -s <LINK_FLAGS> -o <TARGET> <OBJECTS> <LINK_LIBRARIES>")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF) # Zig's linker has no --dependency-file

add_compile_options(-g0) # Zig writes debug information unless told not to
if(SYSTEM STREQUAL "linux")
  add_compile_options("-include${CMAKE_CURRENT_LIST_DIR}/glibc_strings.h")
endif()

set(root "${CMAKE_CURRENT_LIST_DIR}/../..")
add_subdirectory("${root}" core)
target_compile_options(tfa_core PRIVATE -fomit-frame-pointer)

function(compile_units_with options)
  list(TRANSFORM ARGN REPLACE "(.+)"
       "${PROJECT_BINARY_DIR}/core/src/cpp/CMakeFiles/tfa_core.dir/Unity/unity_\\1_cxx.cxx")
  set_source_files_properties(${ARGN} TARGET_DIRECTORY tfa_core PROPERTIES COMPILE_FLAGS "${options}")
endfunction()
# Zig turns -O3 into -O2 and keeps frame pointers, and Clang's `flatten` inlines only one level.
# Without these, the text report takes an eighth longer. Elsewhere they only make the wheel larger.
compile_units_with("-Xclang -O3 -mllvm -inline-threshold=1000 -mllvm -inline-cold-callsite-threshold=300"
                   base describe model report_mlir report_text verify)
# These matter little to our speed, and the wheel has to stay small.
compile_units_with("-Xclang -Os" answers edit targets_litert_lm targets_mediapipe)

file(GLOB bindings CONFIGURE_DEPENDS "${root}/src/cpp/bindings/*.cpp")
foreach(python IN LISTS PYTHONS) # each is a folder, named like cp312 or cp314t
  cmake_path(GET python FILENAME name)
  add_library(${name} MODULE ${bindings})
  set_target_properties(
    ${name} PROPERTIES PREFIX "" SUFFIX ".module" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    CXX_STANDARD 20 CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  file(GLOB header "${python}/include/Python.h" "${python}/include/*/Python.h")
  cmake_path(GET header PARENT_PATH headers)
  target_include_directories(${name} SYSTEM PRIVATE "${headers}" "${PYBIND11_INCLUDE_DIR}")
  target_link_libraries(${name} PRIVATE tfa_core)
  target_compile_options(${name} PRIVATE "SHELL:-Xclang -Os") # they compute nothing
  if(SYSTEM STREQUAL "windows")
    string(REPLACE "cp" "python" library ${name})
    target_link_libraries(${name} PRIVATE "${python}/libs/${library}.lib")
    # Here pyconfig.h sets the first only for MSVC, and leaves the second to the build.
    target_compile_definitions(${name} PRIVATE MS_WIN64)
    if(name MATCHES "t$")
      target_compile_definitions(${name} PRIVATE Py_GIL_DISABLED=1)
    endif()
  elseif(SYSTEM STREQUAL "macos")
    # Here -s leaves the local symbols, which are a tenth of the wheel.
    target_link_options(${name} PRIVATE "SHELL:-undefined dynamic_lookup" -Wl,-x)
  endif()
endforeach()
