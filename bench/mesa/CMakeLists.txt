find_library(OSMESA_LIBRARY OSMesa)
find_library(GL2PS_LIBRARY gl2ps)
if(OSMESA_LIBRARY AND GL2PS_LIBRARY)
  add_library(bench_mesa MODULE stage.c llvmpipe.c gl2ps.c)
  # OSMesa comes first, so that gl2ps's calls to OpenGL reach it.
  target_link_libraries(bench_mesa PRIVATE polyvis_static ${OSMESA_LIBRARY} ${GL2PS_LIBRARY})
else()
  message(STATUS "OSMesa or gl2ps was not found, so bench_mesa is left out")
endif()
