# Each source is one program, bench_NAME.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE jetspan_engine)
  target_compile_definitions(bench_${name} PRIVATE JETSPAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endforeach()
# GCC 12 sees an uninitialised value in its own AVX-512 intrinsics, as Eigen calls them.
target_compile_options(bench_qr PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
add_subdirectory(gpu)
