# What the library links, as `libraries`.

find_package(Threads REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
set(libraries Threads::Threads m ${ISAL_LIBRARY})
