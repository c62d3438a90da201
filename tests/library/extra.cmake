# What the built libraries promise to those who link them. Sanitizers bring libraries and names of their own.
set(check ${CMAKE_CURRENT_SOURCE_DIR}/library/check.sh)
if(NOT KILN_SANITIZE)
  add_kiln_test(library_dependencies ${check} needs_only_the_c_library $<TARGET_FILE:kiln>)
  add_kiln_test(library_shared_names ${check} exports_only_kiln_names --dynamic $<TARGET_FILE:kiln>)
  add_kiln_test(library_static_names ${check} exports_only_kiln_names $<TARGET_FILE:kiln_static>)
  add_kiln_test(library_static_program ${check} links_statically ${CMAKE_C_COMPILER} $<TARGET_FILE:kiln_static>)
  add_kiln_test(library_headers ${check} includes_no_cuda_header)
  foreach(compiler gcc clang)
    add_kiln_test(library_${compiler} ${check} compiles_without_warnings ${compiler})
  endforeach()
  add_kiln_test(library_driver_only ${check} opens_no_toolkit_file $<TARGET_FILE:list_devices>
                $<TARGET_FILE:program_first>)
endif()
