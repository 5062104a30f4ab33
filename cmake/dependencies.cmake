# Each dependency is found or else fetched, and becomes the target jetspan_NAME. Only their headers are used, so
# that what we install needs none of them.
include(FetchContent)

macro(jetspan_dependency name)
  cmake_parse_arguments(arg "" "PACKAGE;VERSION;TARGET;GIT;TAG;HEADERS" "" ${ARGN})
  add_library(jetspan_${name} INTERFACE)
  if(NOT TARGET ${arg_TARGET})
    find_package(${arg_PACKAGE} QUIET CONFIG)
  endif()
  set(found_version "${${arg_PACKAGE}_VERSION}")
  if(TARGET ${arg_TARGET} AND NOT (found_version AND found_version VERSION_LESS arg_VERSION))
    set(headers $<TARGET_PROPERTY:${arg_TARGET},INTERFACE_INCLUDE_DIRECTORIES>)
  else()
    message(STATUS "jetspan: ${arg_PACKAGE} ${arg_VERSION} or later is not installed; fetching ${arg_TAG}")
    # SOURCE_SUBDIR names no folder, which keeps their own CMake projects out of ours.
    FetchContent_Declare(jetspan_${name} GIT_REPOSITORY ${arg_GIT} GIT_TAG ${arg_TAG} GIT_SHALLOW TRUE
                         GIT_SUBMODULES "" SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(jetspan_${name})
    set(headers ${jetspan_${name}_SOURCE_DIR}/${arg_HEADERS})
  endif()
  target_include_directories(jetspan_${name} SYSTEM INTERFACE ${headers})
endmacro()

# Says that a module is not built. That is an error, unless its setting is AUTO.
function(jetspan_missing_module name needs)
  set(level FATAL_ERROR)
  if(JETSPAN_${name} STREQUAL "AUTO")
    set(level STATUS)
  endif()
  message(${level} "jetspan: no ${name} module, which needs ${needs}")
endfunction()

find_package(OpenMP REQUIRED COMPONENTS CXX)

jetspan_dependency(eigen PACKAGE Eigen3 VERSION 3.4 TARGET Eigen3::Eigen
                   GIT https://gitlab.com/libeigen/eigen.git TAG 3.4.0 HEADERS .)
jetspan_dependency(fmt_headers PACKAGE fmt VERSION 9 TARGET fmt::fmt
                   GIT https://github.com/fmtlib/fmt.git TAG 9.1.0 HEADERS include)
jetspan_dependency(toml PACKAGE tomlplusplus VERSION 3.3 TARGET tomlplusplus::tomlplusplus
                   GIT https://github.com/marzer/tomlplusplus.git TAG v3.3.0 HEADERS include)
jetspan_dependency(json PACKAGE nlohmann_json VERSION 3.11 TARGET nlohmann_json::nlohmann_json
                   GIT https://github.com/nlohmann/json.git TAG v3.11.2 HEADERS include)
if(JETSPAN_BUILD_TOOLS)
  jetspan_dependency(cli11 PACKAGE CLI11 VERSION 2.1 TARGET CLI11::CLI11
                     GIT https://github.com/CLIUtils/CLI11.git TAG v2.1.2 HEADERS include)
endif()
if(JETSPAN_BUILD_TESTS)
  jetspan_dependency(doctest PACKAGE doctest VERSION 2.4 TARGET doctest::doctest
                     GIT https://github.com/doctest/doctest.git TAG v2.4.9 HEADERS .)
endif()

# stb has neither a CMake package nor releases.
find_path(JETSPAN_STB_HEADERS stb_image_write.h PATH_SUFFIXES stb)
set(headers ${JETSPAN_STB_HEADERS})
if(NOT headers)
  message(STATUS "jetspan: stb is not installed; fetching it")
  FetchContent_Declare(jetspan_stb GIT_REPOSITORY https://github.com/nothings/stb.git
                       GIT_TAG 5736b15f7ea0ffb08dd38af21067c314d6a3aae9)
  FetchContent_MakeAvailable(jetspan_stb)
  set(headers ${jetspan_stb_SOURCE_DIR})
endif()
add_library(jetspan_stb INTERFACE)
target_include_directories(jetspan_stb SYSTEM INTERFACE ${headers})

# Packages of pugixml leave out its source, so their static library is linked.
find_path(JETSPAN_PUGIXML_HEADERS pugixml.hpp)
find_library(JETSPAN_PUGIXML_ARCHIVE libpugixml.a)
if(JETSPAN_PUGIXML_HEADERS AND JETSPAN_PUGIXML_ARCHIVE)
  add_library(jetspan_pugixml INTERFACE)
  target_include_directories(jetspan_pugixml SYSTEM INTERFACE ${JETSPAN_PUGIXML_HEADERS})
  target_link_libraries(jetspan_pugixml INTERFACE ${JETSPAN_PUGIXML_ARCHIVE})
else()
  message(STATUS "jetspan: pugixml is not installed as a static library; fetching v1.13")
  FetchContent_Declare(jetspan_pugixml GIT_REPOSITORY https://github.com/zeux/pugixml.git GIT_TAG v1.13 GIT_SHALLOW TRUE
                       SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(jetspan_pugixml)
  add_library(jetspan_pugixml INTERFACE)
  target_include_directories(jetspan_pugixml SYSTEM INTERFACE ${jetspan_pugixml_SOURCE_DIR}/src)
  target_compile_definitions(jetspan_pugixml INTERFACE PUGIXML_HEADER_ONLY)
endif()

# With FMT_HEADER_ONLY, every source that formats anything would compile all of fmt.
add_library(jetspan_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
set_target_properties(jetspan_fmt PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(jetspan_fmt PUBLIC jetspan_fmt_headers PRIVATE jetspan_options)
# Keeps fmt::format in <fmt/core.h> with fmt 12.2 and later.
target_compile_definitions(jetspan_fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
