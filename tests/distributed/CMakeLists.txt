jetspan_add_test(team team_test.cpp)

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(TARGET jetspan_cli AND TARGET jetspan_mpi AND Python3_FOUND AND MPIEXEC_EXECUTABLE)
  add_test(NAME distributed COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/mpirun_test.py)
  # It is the longest by far, and its cost makes it start first.
  set_tests_properties(distributed PROPERTIES COST 1000
                       ENVIRONMENT "JETSPAN=$<TARGET_FILE:jetspan_cli>;MPIRUN=${MPIEXEC_EXECUTABLE}")
endif()
