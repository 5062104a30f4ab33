# jetspan_gpu            the back end, written against cuda/runtime.h; plain C++
# jetspan_gpu_emulator   that runtime on the host, for tests; plain C++
# jetspan_gpu_card       that runtime on CUDA; only with the toolkit
# jetspan_cuda           the module that the library loads; only with the toolkit

set(JETSPAN_CUDA AUTO CACHE STRING "Build the CUDA module: ON, OFF, or AUTO if the toolkit is found")
set_property(CACHE JETSPAN_CUDA PROPERTY STRINGS AUTO ON OFF)
set(JETSPAN_CUDA_ARCHITECTURES "80-real;90" CACHE STRING "Machine code for sm_80 and sm_90, and PTX for later cards")

function(jetspan_gpu_library name)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                        CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${name} PUBLIC jetspan_flags)
  # The host's share of the work is small, and -O3 would double the time to compile it.
  target_compile_options(${name} PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug>>>:-O1>)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
jetspan_gpu_library(jetspan_gpu ${sources})
target_link_libraries(jetspan_gpu PUBLIC jetspan_device)
jetspan_gpu_library(jetspan_gpu_emulator emulator/emulator.cpp emulator/memory.cpp emulator/plain_algebra.cpp)

target_link_libraries(jetspan_api PUBLIC ${CMAKE_DL_LIBS})  # It loads the module.

if(NOT JETSPAN_CUDA)
  return()
endif()

find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND AND TARGET CUDA::cublas AND TARGET CUDA::cusolver AND NOT CMAKE_CUDA_COMPILER)
  # This finds out whether nvcc works with the host's compiler, without ending the configuration if not.
  include(CheckLanguage)
  if(NOT DEFINED ENV{CUDACXX})
    set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  check_language(CUDA)
endif()
if(NOT (CMAKE_CUDA_COMPILER AND TARGET CUDA::cublas AND TARGET CUDA::cusolver))
  jetspan_missing_module(CUDA "a working nvcc 12.4 or later, cuBLAS and cuSOLVER")
  return()
endif()

set(CMAKE_CUDA_ARCHITECTURES ${JETSPAN_CUDA_ARCHITECTURES})
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)

# An object library that links nothing keeps the language, and the host's options, from passing either way.
add_library(jetspan_gpu_kernels OBJECT EXCLUDE_FROM_ALL card/launch.cu)
set_target_properties(jetspan_gpu_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_VISIBILITY_PRESET hidden)
target_include_directories(jetspan_gpu_kernels PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
# CMake before 3.25.2 does not know nvcc's flag for C++20.
target_compile_options(jetspan_gpu_kernels PRIVATE -std=c++20 -lineinfo -Werror=cross-execution-space-call)

jetspan_gpu_library(jetspan_gpu_card card/card_queue.cpp card/card_runtime.cpp card/status.cpp
                    $<TARGET_OBJECTS:jetspan_gpu_kernels>)
target_include_directories(jetspan_gpu_card SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_target_properties(jetspan_gpu_card PROPERTIES TOOLKIT_HEADERS "${CUDAToolkit_INCLUDE_DIRS}")
target_link_libraries(jetspan_gpu_card PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver ${CMAKE_DL_LIBS})

add_library(jetspan_cuda MODULE card/module.cpp)
set_target_properties(jetspan_cuda PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:jetspan>)
target_link_libraries(jetspan_cuda PRIVATE jetspan_gpu jetspan_gpu_card)
target_link_options(jetspan_cuda PRIVATE LINKER:--no-undefined LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/card/module.map)
