# Each tests/test_*.c is one cmocka program, run from the repository's root.

file(GLOB test_sources CONFIGURE_DEPENDS tests/test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE polyvis_static cmocka)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

foreach(name test_formats_memory test_tables)
  target_link_options(${name} PRIVATE
                      LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=strdup)
endforeach()

# libpng is the oracle for the PNG writer.
target_link_libraries(test_output PRIVATE png)

if(NOT CMAKE_CROSSCOMPILING)
  # The system's own Python comes first, since it sees the packages of scripts/packages/test.txt.
  find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
  file(GLOB cli_tests CONFIGURE_DEPENDS tests/test_cli*.py)
  foreach(script ${cli_tests})
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME ${name} COMMAND ${PYTHON} ${script} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT POLYVIS_COMMAND=$<TARGET_FILE:polyvis>)
  endforeach()
endif()

if(NOT CMAKE_CROSSCOMPILING AND NOT POLYVIS_SANITIZE)
  add_test(NAME test_exports
           COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DHEADER=${PROJECT_SOURCE_DIR}/include/polyvis.h
                   -DSHARED=$<TARGET_FILE:polyvis_shared> -DSTATIC=$<TARGET_FILE:polyvis_static>
                   -P ${PROJECT_SOURCE_DIR}/tests/test_exports.cmake)

  add_test(NAME test_python COMMAND ${PYTHON} -m pytest WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(test_python PROPERTIES ENVIRONMENT POLYVIS_LIBRARY=$<TARGET_FILE:polyvis_shared>)

  enable_language(CXX)
  add_executable(test_header tests/test_header.cpp)
  set_target_properties(test_header PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
  target_compile_options(test_header PRIVATE -Wpedantic)
  target_link_libraries(test_header PRIVATE polyvis_shared)
  add_test(NAME test_header COMMAND test_header)
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
