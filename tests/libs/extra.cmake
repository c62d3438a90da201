# The finder prefers a library that is already loaded, so linking the stand-in is enough.
add_library(cutensor_stand_in SHARED libs/stand_in/cutensor.c)
target_include_directories(cutensor_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(cutensor_stand_in PROPERTIES OUTPUT_NAME cutensor SOVERSION 2)
target_link_libraries(libs_cutensor PRIVATE cutensor_stand_in)
