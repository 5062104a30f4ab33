file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_auto ${sources})
target_link_libraries(test_auto PRIVATE jetspan_test_main jetspan_engine)
target_compile_options(test_auto PRIVATE -O1)
add_test(NAME auto COMMAND test_auto)

if(JETSPAN_BUILD_TOOLS)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  # Every family of the sweep but the slowest few, at the two looser tolerances.
  add_test(NAME honesty COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/bench/honesty/sweep.py
           $<TARGET_FILE:jetspan_cli> --tolerances 1e-4,1e-7 --points 2000 --max-seconds 600
           --skip round-inclusion,hidden-peak,long-wave,sudden-heating,l-shape,warm-spot)
endif()
