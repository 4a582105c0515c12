# Read after project() when wheels.py builds with Zig.
add_compile_options(-g0) # Zig writes debug information unless told not to
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF) # its linker has no --dependency-file
add_compile_options("-include${CMAKE_CURRENT_LIST_DIR}/glibc_strings.h")

# Zig turns -O3 into -O2 and keeps frame pointers, and Clang's `flatten` inlines only one level.
# Without these, the text report takes an eighth longer.
foreach(option -fomit-frame-pointer "-Xclang -O3" "-mllvm -inline-threshold=1000"
               "-mllvm -inline-cold-callsite-threshold=300")
  add_compile_options("$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,tfa_core>:SHELL:${option}>")
endforeach()
