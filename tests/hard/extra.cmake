add_executable(hard_workload hard/workload/main.c)
target_link_libraries(hard_workload PRIVATE kiln_internal)
target_compile_definitions(hard_cache PRIVATE WORKLOAD="$<TARGET_FILE:hard_workload>")
add_dependencies(hard_cache hard_workload)
