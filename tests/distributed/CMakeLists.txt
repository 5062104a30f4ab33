add_executable(test_team team_test.cpp)
target_link_libraries(test_team PRIVATE jetspan_test_main jetspan_engine)
target_compile_options(test_team PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
add_test(NAME team COMMAND test_team)

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(TARGET jetspan_cli AND TARGET jetspan_mpi AND Python3_FOUND AND MPIEXEC_EXECUTABLE)
  add_test(NAME distributed COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/mpirun_test.py)
  set_tests_properties(distributed PROPERTIES
                       ENVIRONMENT "JETSPAN=$<TARGET_FILE:jetspan_cli>;MPIRUN=${MPIEXEC_EXECUTABLE}")
endif()
