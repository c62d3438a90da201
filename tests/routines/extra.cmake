# The same routines with subgroups of 64, as on AMD's data-centre cards.
foreach(routine compact scan sort)
  add_kiln_test(routines_${routine}_wide ${CMAKE_COMMAND} -E env KILN_SIM_WIDTH=64 KILN_TEST_DEVICES=sim
                $<TARGET_FILE:routines_${routine}>)
endforeach()
