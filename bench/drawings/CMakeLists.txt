add_executable(bench_drawing_growth growth.c)
target_link_libraries(bench_drawing_growth PRIVATE polyvis_static)

find_library(OSMESA_LIBRARY OSMesa)
find_library(GL2PS_LIBRARY gl2ps)
if(OSMESA_LIBRARY AND GL2PS_LIBRARY)
  add_executable(bench_drawings race.c)
  # OSMesa comes first, so that gl2ps's calls to OpenGL reach it.
  target_link_libraries(bench_drawings PRIVATE polyvis_static ${OSMESA_LIBRARY} ${GL2PS_LIBRARY})
else()
  message(STATUS "OSMesa or gl2ps was not found, so bench_drawings is left out")
endif()
