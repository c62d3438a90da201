# The same kernels with subgroups of 64, as on AMD's data-centre cards.
add_kiln_test(device_kernels_wide ${CMAKE_COMMAND} -E env KILN_SIM_WIDTH=64 KILN_TEST_DEVICES=sim
              $<TARGET_FILE:device_kernels>)

target_compile_options(device_tiers PRIVATE -ffast-math)
target_link_options(device_tiers PRIVATE -ffast-math)

# Small kernels are interpreted unless they are asked to be compiled. tools/test-native does this for more tests.
add_kiln_test(device_conformance_native ${CMAKE_COMMAND} -E env KILN_NATIVE=always KILN_TEST_DEVICES=cpu
              $<TARGET_FILE:device_conformance>)
