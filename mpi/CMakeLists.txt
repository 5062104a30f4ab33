# jetspan_mpi   the module that the library loads for a distributed solve; only with MPI and MUMPS

set(JETSPAN_MPI AUTO CACHE STRING "Build the MPI module: ON, OFF, or AUTO if MPI and MUMPS are found")
set_property(CACHE JETSPAN_MPI PROPERTY STRINGS AUTO ON OFF)
if(NOT JETSPAN_MPI)
  return()
endif()

find_path(JETSPAN_MUMPS_HEADERS dmumps_c.h PATH_SUFFIXES mumps MUMPS)
find_library(JETSPAN_MUMPS_LIBRARY dmumps)
if(JETSPAN_MUMPS_HEADERS AND JETSPAN_MUMPS_LIBRARY)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 QUIET COMPONENTS CXX)
endif()
if(NOT TARGET MPI::MPI_CXX)
  jetspan_missing_module(MPI "MPI and MUMPS (libopenmpi-dev and libmumps-dev)")
  return()
endif()

add_library(jetspan_mpi MODULE mumps.cpp transport.cpp)
set_target_properties(jetspan_mpi PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:jetspan>)
target_include_directories(jetspan_mpi SYSTEM PRIVATE ${JETSPAN_MUMPS_HEADERS})
target_link_libraries(jetspan_mpi PRIVATE jetspan_flags MPI::MPI_CXX ${JETSPAN_MUMPS_LIBRARY})
target_link_options(jetspan_mpi PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/module.map)
