# What the library links: `libraries` here, and `link_flags` where it is installed. assimp is not among them: it is
# loaded when a file needs it.

find_package(Threads REQUIRED)
set(libraries Threads::Threads m ${CMAKE_DL_LIBS})
set(link_flags -pthread -lm -ldl)

macro(use_library name header package)
  find_library(${name}_LIBRARY ${name})
  find_path(${name}_HEADERS ${header})
  if(NOT ${name}_LIBRARY OR NOT ${name}_HEADERS)
    string(APPEND missing_packages " ${package}")
  endif()
  list(APPEND libraries ${${name}_LIBRARY})
  list(APPEND link_flags -l${name})
  list(APPEND library_packages ${package})
endmacro()

use_library(isal isa-l/igzip_lib.h libisal-dev)
use_library(yajl yajl/yajl_parse.h libyajl-dev)
use_library(png png.h libpng-dev)
use_library(jpeg jpeglib.h libjpeg-dev)

if(missing_packages)
  message(FATAL_ERROR "polyvis needs system packages that this machine lacks. On Debian or Ubuntu, run:\n"
                      "  sudo apt-get install${missing_packages}\n"
                      "Elsewhere, install the same libraries with their headers.")
endif()
