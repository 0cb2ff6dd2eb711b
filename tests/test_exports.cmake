# The shared library exports exactly the functions of polyvis.h, and no name in the static library can clash with
# a user's.

function(list_symbols result)
  execute_process(COMMAND ${NM} --defined-only --extern-only ${ARGN} OUTPUT_VARIABLE table RESULT_VARIABLE failed)
  string(REGEX MATCHALL " [A-Za-z] [^\n]+" symbols "${table}")
  if(failed OR NOT symbols)
    message(FATAL_ERROR "nm found no symbols: ${ARGN}")
  endif()
  list(TRANSFORM symbols REPLACE "^ . " "")
  list(SORT symbols)
  set(${result} ${symbols} PARENT_SCOPE)
endfunction()

file(READ ${HEADER} header)
string(REGEX MATCHALL "\nPV_API [^(]+" declared "${header}")
list(TRANSFORM declared REPLACE ".*[ *]" "")
list(SORT declared)
list_symbols(exported --dynamic ${SHARED})
if(NOT exported STREQUAL declared)
  message(FATAL_ERROR "The header declares\n${declared}\nbut the library exports\n${exported}")
endif()

list_symbols(strays ${STATIC})
list(FILTER strays EXCLUDE REGEX "^pv_")
if(strays)
  message(FATAL_ERROR "These names lack the prefix pv_: ${strays}")
endif()
