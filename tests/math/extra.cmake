# The device library, compiled by the host compiler. The warnings keep f64 arithmetic out of f32 functions.
file(GLOB_RECURSE native_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/math/*.c
     ${PROJECT_SOURCE_DIR}/kernels/random/*.c)
add_library(native_kernels STATIC ${native_sources})
target_include_directories(native_kernels PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_compile_options(native_kernels PRIVATE -O1 -Wdouble-promotion -Wfloat-conversion -Wno-unused-function)
target_link_libraries(native_kernels PUBLIC m)
target_link_libraries(math_helpers PUBLIC native_kernels)

find_path(MPC_INCLUDE_DIR mpc.h)
find_library(MPC_LIBRARY mpc)
find_library(MPFR_LIBRARY mpfr)
if(MPC_INCLUDE_DIR AND MPC_LIBRARY AND MPFR_LIBRARY)
  foreach(test math_real_accuracy math_complex_accuracy)
    target_compile_definitions(${test} PRIVATE HAVE_MPFR)
    target_include_directories(${test} PRIVATE ${MPC_INCLUDE_DIR})
    target_link_libraries(${test} PRIVATE ${MPC_LIBRARY} ${MPFR_LIBRARY})
  endforeach()
endif()
