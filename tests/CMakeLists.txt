add_library(jetspan_test_main STATIC main.cpp)
target_link_libraries(jetspan_test_main PUBLIC jetspan_doctest jetspan_flags)
target_compile_definitions(jetspan_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           JETSPAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# A folder with a CMakeLists.txt says what it needs. Any other is one doctest program, test_FOLDER.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  elseif(sources)
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE jetspan_test_main jetspan_engine)
    target_compile_options(test_${folder} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
    add_test(NAME ${folder} COMMAND test_${folder})
  endif()
endforeach()
