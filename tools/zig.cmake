# Read after project() when wheels.py builds with Zig.
add_compile_options(-g0) # Zig writes debug information unless told not to
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF) # its linker has no --dependency-file
