# What every source of the project is compiled with. The front ends take `jetspan_options` alone, and so see
# only the public headers.
add_library(jetspan_options INTERFACE)
target_compile_features(jetspan_options INTERFACE cxx_std_20)
add_library(jetspan_flags INTERFACE)
target_include_directories(jetspan_flags INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(jetspan_flags INTERFACE jetspan_options jetspan_fmt OpenMP::OpenMP_CXX jetspan_eigen
                      jetspan_toml jetspan_json)
set(jetspan_options -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi -fno-math-errno -ffp-contract=fast)
if(NOT JETSPAN_PORTABLE)
  set(jetspan_target -march=native)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(jetspan_target -march=x86-64-v3)
endif()
list(APPEND jetspan_options ${jetspan_target})
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # An enclosing project chose no build type. Unoptimised, the solver is too slow to use.
  list(APPEND jetspan_options -O3 -DNDEBUG)
endif()
target_compile_options(jetspan_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${jetspan_options}>")

# One archive a layer, each linked to the one before it, so that dependencies point one way.
set(jetspan_below jetspan_flags)
foreach(layer core linalg autodiff nn device solve io api)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${layer}/*.cpp)
  if(sources)
    add_library(jetspan_${layer} STATIC ${sources})
    set_target_properties(jetspan_${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON
                          CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_link_libraries(jetspan_${layer} PUBLIC ${jetspan_below})
    if(JETSPAN_UNITY AND NOT layer STREQUAL "linalg")  # Its files share private names.
      set_target_properties(jetspan_${layer} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
      foreach(source ${sources})
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE group)
        cmake_path(GET group PARENT_PATH group)
        string(MAKE_C_IDENTIFIER ${group} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
      endforeach()
    endif()
    set(jetspan_below jetspan_${layer})
    list(APPEND jetspan_objects $<TARGET_OBJECTS:jetspan_${layer}>)
  endif()
endforeach()
target_link_libraries(jetspan_io PRIVATE jetspan_stb jetspan_pugixml)

set(jetspan_standard_headers <algorithm> <array> <atomic> <bit> <chrono> <cmath> <complex> <functional> <map> <memory>
    <mutex> <numbers> <numeric> <optional> <set> <span> <string> <thread> <unordered_map> <vector> <fmt/format.h>
    <fmt/ranges.h>)
# An object that was compiled with a precompiled header belongs to its build folder. The portable build does
# without, so that ccache can hand its objects on to a wheel or an enclosing project.
if(NOT JETSPAN_PORTABLE)
  target_precompile_headers(jetspan_core PRIVATE ${jetspan_standard_headers})
  foreach(layer linalg autodiff nn device solve io api)
    target_precompile_headers(jetspan_${layer} REUSE_FROM jetspan_core)
  endforeach()
endif()

# These read the problem and run once a solve, so full optimisation would only cost build time.
file(GLOB sources core/language/*.cpp core/problem/*.cpp io/problem_*.cpp io/shapes/*.cpp api/expression.cpp api/problem.cpp
     api/shape.cpp api/solve.cpp)
if(NOT JETSPAN_UNITY)  # A file with options of its own joins no group.
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
endif()

# GCC 12 sees an uninitialised value in its own AVX-512 intrinsics, as Eigen calls them.
set_source_files_properties(linalg/small_decompositions.cpp linalg/dense_factors.cpp linalg/polynomial_roots.cpp
                            PROPERTIES
                            COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

add_library(jetspan_engine INTERFACE)
target_link_libraries(jetspan_engine INTERFACE ${jetspan_below})

# The library that users link. It is shared, because only that keeps its Eigen apart from theirs.
add_library(jetspan SHARED ${jetspan_objects})
add_library(jetspan::jetspan ALIAS jetspan)
target_compile_features(jetspan PUBLIC cxx_std_20)
target_include_directories(jetspan PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(jetspan PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
endif()
# The loader then refuses the library on an older processor, before any of our instructions can run there.
include(CheckCXXSourceCompiles)
function(jetspan_require_level level macro)
  set(CMAKE_REQUIRED_FLAGS ${jetspan_target})
  set(CMAKE_REQUIRED_QUIET ON)
  string(MAKE_C_IDENTIFIER "JETSPAN${jetspan_target}_${level}" uses_level)
  check_cxx_source_compiles("int main() { return ${macro}; }" ${uses_level})
  if(${uses_level})
    target_link_options(jetspan PRIVATE LINKER:-z,x86-64-${level})
  endif()
endfunction()
jetspan_require_level(v3 __AVX2__)
jetspan_require_level(v4 __AVX512VL__)
if(NOT SKBUILD)  # A wheel cannot hold the symbolic link.
  set_target_properties(jetspan PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
target_link_libraries(jetspan PRIVATE jetspan_engine)
set_target_properties(jetspan PROPERTIES LINKER_LANGUAGE CXX)
