file(GLOB sources CONFIGURE_DEPENDS *.cpp)
jetspan_add_test(auto ${sources})

if(JETSPAN_BUILD_TOOLS)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  # The quick part of the honesty sweep: for each kind, a few cheap seeds, all of which must converge.
  set(quick_sweep
      diffusion=0:8 anisotropic=2:8 insulated=0:8 jumps=0:8 corner=0:8 reaction=0:8 helmholtz=0:8 scattering=3:8
      convection=0:6 nonlinear=0:6 coupled=0:6 elasticity=0,3,5:8 stokes=2:8 beam=0:8 plate=0:6 eigen=0:6,7 ode=0:8
      ode-system=0:8 heat=0:8 wave=0:3,4:8 advection=0:8 front=0,2:6,7 plane-in-time=0:3,4:8 special=0:3,4:8
      potential=0:6 screened=0:4 kelvin=0:4 creeping=0:4 bending=0:4 fibre=0:7 exterior=0:6 shock=0,2,4,10 dry-front=1,2,5,9
      lossy=0:4 tank=0:4,108 moving-end=0:4 delay=0:4 infinite=0:6 unknown-field=0:3,151)
  foreach(entry IN LISTS quick_sweep)
    string(REPLACE "=" ";" entry ${entry})
    list(GET entry 0 kind)
    list(GET entry 1 seeds)
    add_test(NAME honesty-${kind} COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/bench/honesty/sweep.py
             $<TARGET_FILE:jetspan_cli> --kind ${kind} --seeds ${seeds} --no-limits --cap 600)
  endforeach()
endif()
