# What the library links, as `libraries`. assimp is not among them: it is loaded when a file needs it.

find_package(Threads REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(YAJL_LIBRARY yajl REQUIRED)
find_library(PNG_LIBRARY NAMES png16 png REQUIRED)
find_library(JPEG_LIBRARY jpeg REQUIRED)
set(libraries Threads::Threads m ${ISAL_LIBRARY} ${YAJL_LIBRARY} ${PNG_LIBRARY} ${JPEG_LIBRARY} ${CMAKE_DL_LIBS})
