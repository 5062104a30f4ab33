# The same tests run on the emulator (test_cuda) and on a card (test_cuda_card), which without one is skipped.
add_library(jetspan_gpu_fixture STATIC fixture.cpp random_systems.cpp)
target_link_libraries(jetspan_gpu_fixture PUBLIC jetspan_doctest jetspan_gpu jetspan_engine)
add_library(jetspan_gpu_tests OBJECT accelerator_test.cpp auto_test.cpp bases_test.cpp least_squares_test.cpp
            optimizers_test.cpp patches_test.cpp solves_test.cpp sweeps_test.cpp)
target_link_libraries(jetspan_gpu_tests PUBLIC jetspan_gpu_fixture)
jetspan_compile_as_test(jetspan_gpu_fixture)
jetspan_compile_as_test(jetspan_gpu_tests)

jetspan_add_test(cuda on_emulator.cpp emulator_test.cpp)
target_link_libraries(test_cuda PRIVATE jetspan_gpu_tests jetspan_gpu_emulator)

if(TARGET jetspan_cli AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(files $<TARGET_FILE:jetspan_cli> $<TARGET_SONAME_FILE:jetspan>)
  if(TARGET jetspan_cuda)
    list(APPEND files $<TARGET_FILE:jetspan_cuda>)
  endif()
  add_test(NAME cuda_module COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/module_test.sh ${files})
endif()

if(TARGET jetspan_gpu_card)
  add_executable(test_cuda_card on_card.cpp)
  target_link_libraries(test_cuda_card PRIVATE jetspan_gpu_tests jetspan_gpu_card)
  jetspan_compile_as_test(test_cuda_card)
  add_test(NAME cuda_card COMMAND test_cuda_card)
  set_tests_properties(cuda_card PROPERTIES SKIP_RETURN_CODE 77)

  # The card's runtime on mock CUDA libraries. Its archive is named as a file, which leaves the real ones out.
  add_executable(test_cuda_calls calls_test.cpp mock_cuda.cpp on_emulator.cpp)
  add_dependencies(test_cuda_calls jetspan_gpu_card)
  target_include_directories(test_cuda_calls SYSTEM PRIVATE $<TARGET_PROPERTY:jetspan_gpu_card,TOOLKIT_HEADERS>)
  target_link_libraries(test_cuda_calls PRIVATE $<TARGET_FILE:jetspan_gpu_card> jetspan_gpu_fixture
                        jetspan_gpu_emulator jetspan_test_main ${CMAKE_DL_LIBS})
  jetspan_compile_as_test(test_cuda_calls)
  add_test(NAME cuda_calls COMMAND test_cuda_calls)

  if(TARGET bench_gpu)
    add_test(NAME cuda_bench COMMAND bench_gpu --emulate)
  endif()
endif()
