add_library(fake_cuda MODULE cuda/fake/driver.c cuda/fake/plan.c)
add_library(fake_management MODULE cuda/fake/nvml.c cuda/fake/plan.c)
foreach(fake fake_cuda fake_management)
  target_include_directories(${fake} PRIVATE .)
  target_compile_definitions(${fake} PRIVATE _GNU_SOURCE)
  target_link_libraries(${fake} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
target_compile_definitions(cuda_helpers PUBLIC FAKE_DRIVER="$<TARGET_FILE:fake_cuda>"
                                               FAKE_NVML="$<TARGET_FILE:fake_management>")
add_dependencies(cuda_helpers fake_cuda fake_management)

add_executable(cuda_timings EXCLUDE_FROM_ALL cuda/timings/main.c)
target_link_libraries(cuda_timings PRIVATE kiln_internal)
