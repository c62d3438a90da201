# The finder prefers a library that is already loaded, so linking a stand-in is enough.
function(link_stand_in test library version)
  add_library(${test}_stand_in SHARED libs/stand_in/${library}.c)
  target_include_directories(${test}_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${test}_stand_in PUBLIC ${ARGN})
  set_target_properties(${test}_stand_in PROPERTIES OUTPUT_NAME ${library} SOVERSION ${version}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${test}_stand_in)
  target_link_libraries(${test} PRIVATE ${test}_stand_in)
endfunction()

link_stand_in(libs_cutensor cutensor 2)

# The finder also wants a HIP beside hipBLAS, for which any other library will do.
function(link_hipblas test release)
  math(EXPR version "${release} - 4")
  link_stand_in(${test} hipblas ${version} ROCM=${release})
  add_dependencies(${test}_stand_in libs_cutensor_stand_in)
  add_custom_command(TARGET ${test}_stand_in POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:libs_cutensor_stand_in>
                             $<TARGET_FILE_DIR:${test}_stand_in>/libamdhip64.so.${release})
endfunction()

link_hipblas(libs_hipblas 7)
foreach(release 5 6)
  add_executable(libs_hipblas_${release} libs/hipblas_test.c)
  target_link_libraries(libs_hipblas_${release} PRIVATE libs_helpers)
  link_hipblas(libs_hipblas_${release} ${release})
  add_kiln_test(libs_hipblas_${release} libs_hipblas_${release})
endforeach()
