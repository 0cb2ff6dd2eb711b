cmake_minimum_required(VERSION 3.18)
project(frame LANGUAGES C)

find_package(polyvis REQUIRED)

add_executable(frame frame.c)
target_link_libraries(frame PRIVATE polyvis::polyvis)

add_executable(frame_static frame.c)
target_link_libraries(frame_static PRIVATE polyvis::static)
