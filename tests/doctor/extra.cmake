add_executable(doctor_first_use doctor/first_use/main.c)
target_link_libraries(doctor_first_use PRIVATE kiln_internal)

# The command with a fault linked into its compiler, which the real one therefore has no switch for.
add_executable(doctor_faulty_kiln ${command_sources} doctor/fault/optimise.c)
target_link_libraries(doctor_faulty_kiln PRIVATE kiln_internal)
target_link_options(doctor_faulty_kiln PRIVATE -Wl,--wrap=ir_optimise)

add_custom_target(doctor_programs)
add_dependencies(doctor_programs kiln_command doctor_first_use doctor_faulty_kiln fake_cuda fake_management)

find_program(PYTHON python3 REQUIRED)
foreach(name rules command real_driver)
  add_kiln_test(doctor_${name} ${CMAKE_COMMAND} -E env KILN_BUILD=${PROJECT_BINARY_DIR}
                KILN_SANITIZE=${KILN_SANITIZE} ${PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/${name}_test.py -v)
  set_tests_properties(doctor_${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Ran 0 tests")
endforeach()
