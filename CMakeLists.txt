cmake_minimum_required(VERSION 3.21...4.0)
project(tflite_analyzer LANGUAGES CXX)

option(TFA_WERROR "Treat warnings as errors (CI only, so that a new compiler breaks no install)" OFF)
if(SKBUILD)
  set(is_package_build ON)
endif()
option(TFA_UNITY "Compile each folder as one unit: quicker from scratch" ${is_package_build})
option(TFA_PYTHON "Build the Python extension. Without it, only the core library is built" ON)
option(TFA_SANITIZE "Build with AddressSanitizer and UBSan, and add the fuzzers (Clang only)" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
include(third_party/flatbuffers.cmake)

# In a folder of its own, the core's objects outlive the next `pip install`, which clears this one's.
add_subdirectory(src/cpp)
if(TFA_SANITIZE)
  add_subdirectory(tests/fuzz)
endif()

if(NOT TFA_PYTHON)
  return()
endif()

set(PYBIND11_FINDPYTHON ON)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS src/cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE tfa_core)
if(TFA_UNITY)
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

install(TARGETS _core LIBRARY DESTINATION tflite_analyzer)
install(FILES src/cpp/schema/model.fbs DESTINATION tflite_analyzer)

# Outside a package build, `npm run build` in src/viewer makes the page.
if(SKBUILD)
  include(third_party/viewer.cmake)
endif()
