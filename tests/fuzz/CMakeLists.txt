# Each target takes bytes that a user could hand over, and must accept them or throw InputError. In an ordinary
# build it is a test that replays corpus/TARGET: seeds, and every input that once found a fault. To fuzz:
#
#   CXX=clang++ cmake -B build-fuzz -DJETSPAN_FUZZ=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo \
#     -DCMAKE_CXX_FLAGS="-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
#   cmake --build build-fuzz --target fuzz_expression && mkdir -p build-fuzz/found
#   build-fuzz/bin/fuzz_expression -max_total_time=120 build-fuzz/found tests/fuzz/corpus/expression
option(JETSPAN_FUZZ "Link the targets in tests/fuzz to libFuzzer" OFF)

foreach(name drawing expression problem solution surface table)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE jetspan_engine)
  target_compile_options(fuzz_${name} PRIVATE -O1)
  if(JETSPAN_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.cpp)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  endif()
endforeach()
