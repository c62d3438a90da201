add_library(fake_cuda MODULE cuda/fake/driver.c)
target_include_directories(fake_cuda PRIVATE .)
target_link_libraries(fake_cuda PRIVATE Threads::Threads)
target_compile_definitions(cuda_helpers PUBLIC FAKE_DRIVER="$<TARGET_FILE:fake_cuda>")
add_dependencies(cuda_helpers fake_cuda)

add_executable(cuda_timings EXCLUDE_FROM_ALL cuda/timings/main.c)
target_link_libraries(cuda_timings PRIVATE kiln_internal)
