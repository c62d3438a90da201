file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC kiln_internal)
target_compile_definitions(test_support PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                               BUILD_FOLDER="${PROJECT_BINARY_DIR}")

# Tests keep their kernels out of the user's cache.
function(add_kiln_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                       ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test_cache)
endfunction()

# FOLDER/NAME_test.c becomes the test FOLDER_NAME, linked with the folder's other C files.
# A folder that needs more says so in its own extra.cmake.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(source IN LISTS test_sources)
  get_filename_component(folder ${source} DIRECTORY)
  string(REGEX REPLACE "^(.*)/(.*)_test.c$" "\\1_\\2" name ${source})
  if(NOT TARGET ${folder}_helpers)
    file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER helpers EXCLUDE REGEX "_test.c$")
    if(helpers)
      add_library(${folder}_helpers STATIC ${helpers})
      target_link_libraries(${folder}_helpers PUBLIC test_support)
    else()
      add_library(${folder}_helpers ALIAS test_support)
    endif()
  endif()
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${folder}_helpers)
  add_kiln_test(${name} ${name})
endforeach()

file(GLOB extras CONFIGURE_DEPENDS */extra.cmake)
foreach(extra IN LISTS extras)
  include(${extra})
endforeach()
