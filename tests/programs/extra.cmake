# Whole programs, built as a user would build them, against the shared library, and run on each device.
foreach(program first gradient heat kernels)
  add_executable(program_${program} programs/${program}.c)
  target_link_libraries(program_${program} PRIVATE kiln m)
  add_kiln_test(program_${program} ${CMAKE_CURRENT_SOURCE_DIR}/programs/on_every_device.sh
                $<TARGET_FILE:list_devices> $<TARGET_FILE:program_${program}>)
endforeach()

add_executable(list_devices programs/list_devices.c)
target_link_libraries(list_devices PRIVATE kiln)

# These examples check their own results.
foreach(example histogram matmul nbody reduction stencil)
  add_kiln_test(example_${example} ${CMAKE_CURRENT_SOURCE_DIR}/programs/on_every_device.sh
                $<TARGET_FILE:list_devices> $<TARGET_FILE:example_${example}>)
endforeach()

# It takes thousands of launches, which would keep sim for minutes.
add_kiln_test(example_recover example_recover)
