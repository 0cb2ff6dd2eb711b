# One libFuzzer program for each parser, under ASan and UBSan. It needs Clang; fuzz/run builds and runs it.

cmake_minimum_required(VERSION 3.18)
project(polyvis_fuzz LANGUAGES C)

set(root ${PROJECT_SOURCE_DIR}/..)
include(${root}/cmake/dependencies.cmake)
include_directories(${root}/include ${root}/src)
add_compile_options(-std=c11 -O1 -gline-tables-only -DPV_SANITIZED -ffp-contract=off -fno-strict-aliasing -Wno-psabi
                    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GNU_SOURCE PV_ISA=portable PV_SIMD_HEADER="base/simd/portable.h")

# Only the portable kernels are built, which takes a third of the time. The others are never chosen.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/*.c)
add_library(polyvis STATIC ${sources})
add_link_options(-fsanitize=fuzzer,address,undefined -no-pie -fuse-ld=bfd -Wl,--unresolved-symbols=ignore-all)

foreach(ending gltf glb city.json obj mtl png stl ply off nff gz geojson csv npy bin)
  if(ending MATCHES "^(geojson|csv|npy)$")
    add_executable(fuzz_${ending} tables.c)
  elseif(ending STREQUAL "bin")
    add_executable(fuzz_${ending} stored.c)
  else()
    add_executable(fuzz_${ending} load.c)
  endif()
  target_compile_definitions(fuzz_${ending} PRIVATE ENDING="${ending}")
  target_link_libraries(fuzz_${ending} PRIVATE polyvis ${libraries})
endforeach()
