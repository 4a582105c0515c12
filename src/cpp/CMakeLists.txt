# The core library, which needs no Python.

# pip may fetch FlatBuffers to a new place for each build. A copy keeps its date while its content
# is the same, so nothing is compiled again for that.
set(generated "${PROJECT_BINARY_DIR}/generated")
set(fresh "${CMAKE_CURRENT_BINARY_DIR}/fresh")
file(REMOVE_RECURSE "${fresh}")
file(REAL_PATH "${FLATBUFFERS_INCLUDE_DIR}/flatbuffers" flatbuffers)
file(COPY "${flatbuffers}/" DESTINATION "${fresh}/flatbuffers" NO_SOURCE_PERMISSIONS)
file(GLOB schemas CONFIGURE_DEPENDS schema/*.fbs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schemas})
foreach(schema IN LISTS schemas)
  execute_process(
    COMMAND "${FLATC}" --cpp --scoped-enums --no-warnings -b --schema --bfbs-gen-embed
            -o "${fresh}" "${schema}"
    COMMAND_ERROR_IS_FATAL ANY)
endforeach()
file(GLOB_RECURSE headers RELATIVE "${fresh}" "${fresh}/*.h")
foreach(header IN LISTS headers)
  get_filename_component(folder "${generated}/${header}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  file(COPY_FILE "${fresh}/${header}" "${generated}/${header}" ONLY_IF_DIFFERENT)
endforeach()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER core_sources EXCLUDE REGEX "/src/cpp/bindings/")
add_library(tfa_core STATIC ${core_sources})
target_include_directories(tfa_core PUBLIC .)
target_include_directories(tfa_core SYSTEM PUBLIC "${generated}")
target_link_libraries(tfa_core PUBLIC Threads::Threads)
if(MSVC)
  target_compile_options(tfa_core PUBLIC /W3 /utf-8 /bigobj)
else()
  # FlatBuffers reads its buffers through casts.
  target_compile_options(tfa_core PUBLIC -Wall -Wextra -fno-strict-aliasing
                                         $<$<BOOL:${TFA_WERROR}>:-Werror>)
  # GCC 12 warns of its own std::string (GCC bug 105651).
  target_compile_options(tfa_core PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
endif()

if(TFA_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link)
  target_compile_options(tfa_core PUBLIC ${sanitizers} -fno-sanitize-recover=all -gline-tables-only)
  # Tracing comparisons takes a third of a fuzzer's time, and the seeds have every magic number.
  target_compile_options(tfa_core PUBLIC -fno-sanitize-coverage=trace-cmp)
  # libstdc++ 12's stable_sort uses what Clang 19 deprecates.
  target_compile_options(tfa_core PUBLIC -Wno-deprecated-declarations)
  target_compile_definitions(tfa_core PUBLIC _GLIBCXX_ASSERTIONS TFA_SANITIZE)
  target_link_options(tfa_core PUBLIC ${sanitizers})
  # Parsing these again takes a quarter of each unit's time.
  target_precompile_headers(tfa_core PRIVATE <algorithm> <charconv> <cmath> <functional> <map>
                            <memory> <ranges> <unordered_map> <variant> <model_generated.h>)
endif()

if(TFA_UNITY)
  set_target_properties(tfa_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS core_sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}/src/cpp")
    # Each folder of these three is a unit of its own, since they use the same private names.
    string(REGEX MATCH "^(ops/|report/|targets/)?[^/]+" unit "${folder}")
    string(REPLACE "/" "_" unit "${unit}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${unit}")
  endforeach()
endif()
