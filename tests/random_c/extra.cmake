target_compile_definitions(random_c_functions PRIVATE HOST_COMPILER="${CMAKE_C_COMPILER}")
