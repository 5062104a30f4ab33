target_compile_definitions(jetspan_doctest INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           JETSPAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_library(jetspan_test_main STATIC main.cpp)
target_link_libraries(jetspan_test_main PUBLIC jetspan_doctest jetspan_flags)
set(jetspan_test_options $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_compile_options(jetspan_test_main PRIVATE ${jetspan_test_options})
target_precompile_headers(jetspan_test_main PRIVATE ${jetspan_standard_headers} <doctest/doctest.h>)

# Tests are compiled for a quick build: with little optimisation, and with one precompiled header.
function(jetspan_compile_as_test target)
  target_compile_options(${target} PRIVATE ${jetspan_test_options})
  target_precompile_headers(${target} REUSE_FROM jetspan_test_main)
endfunction()

# The doctest program test_NAME, from the other arguments, and its test.
function(jetspan_add_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE jetspan_test_main jetspan_engine)
  jetspan_compile_as_test(test_${name})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

# A folder with a CMakeLists.txt says what it needs. Any other is one doctest program, test_FOLDER.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  elseif(sources)
    jetspan_add_test(${folder} ${sources})
  endif()
endforeach()
