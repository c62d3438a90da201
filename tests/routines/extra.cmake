# The same routines with subgroups of 64, as on AMD's data-centre cards.
add_kiln_test(routines_sort_wide ${CMAKE_COMMAND} -E env KILN_SIM_WIDTH=64 KILN_TEST_DEVICES=sim
              $<TARGET_FILE:routines_sort>)
