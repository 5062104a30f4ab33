# A project of its own that uses jetspan:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/jetspan/is/installed
#   cmake -S . -B build -DJETSPAN_SOURCE=/a/checkout/of/jetspan
#   cmake -S . -B build -DJETSPAN_GIT=URL
cmake_minimum_required(VERSION 3.25)
project(fin LANGUAGES CXX)

if(JETSPAN_SOURCE)
  add_subdirectory(${JETSPAN_SOURCE} jetspan)
elseif(JETSPAN_GIT)
  include(FetchContent)
  FetchContent_Declare(jetspan GIT_REPOSITORY ${JETSPAN_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(jetspan)
else()
  find_package(jetspan 0.2 REQUIRED)
endif()

# This program's own dependency, with its own settings. Neither concerns jetspan.
find_package(Eigen3 REQUIRED NO_MODULE)

add_executable(fin fin.cpp)
target_link_libraries(fin PRIVATE jetspan::jetspan Eigen3::Eigen)
target_compile_definitions(fin PRIVATE EIGEN_DONT_VECTORIZE)
