function(add_rocm_library name)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE THREADS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/hip/fake/threads.inc"
                             BUILTINS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/hip/stand_in/builtins.cuh")
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

# The stand-in is a whole installation, for KILN_ROCM_HOME.
add_custom_target(hip_stand_in)
file(GLOB stand_in_sources CONFIGURE_DEPENDS hip/stand_in/*.c)
foreach(source IN LISTS stand_in_sources)
  get_filename_component(name ${source} NAME_WE)
  add_rocm_library(stand_in_${name} ${source})
  set_target_properties(stand_in_${name} PROPERTIES OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/hip_stand_in/lib)
  add_dependencies(hip_stand_in stand_in_${name})
endforeach()

# ROCm 5.2 has its compiler in the runtime, and ROCm 7 has it only beside.
add_rocm_library(fake_hip_5 hip/fake/runtime.c hip/fake/compiler.c cuda/fake/plan.c)
target_compile_definitions(fake_hip_5 PRIVATE IS_BEFORE_6)
add_rocm_library(fake_hip hip/fake/runtime.c cuda/fake/plan.c)
add_rocm_library(fake_hiprtc hip/fake/compiler.c)

add_executable(hip_zeros hip/zeros/main.c)
target_link_libraries(hip_zeros PRIVATE kiln_internal)
add_dependencies(hip_zeros kiln_command fake_hip_5 fake_hip fake_hiprtc)

find_program(PYTHON python3 REQUIRED)
add_kiln_test(hip_machines ${CMAKE_COMMAND} -E env KILN_BUILD=${PROJECT_BINARY_DIR} KILN_SANITIZE=${KILN_SANITIZE}
              PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/doctor ${PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/machines_test.py -v)
