add_custom_target(user_workloads)

# The tests rely on tail calls and cold parts, and on what each program does and does not import.
function(plain_build target)
  set_property(TARGET ${target} PROPERTY COMPILE_OPTIONS -O2 -g -Wall -Wextra)
  set_property(TARGET ${target} PROPERTY LINK_OPTIONS -pthread -Wl,--build-id ${ARGN})
  add_dependencies(user_workloads ${target})
endfunction()

add_library(workload_user_library SHARED library.c)
set_target_properties(workload_user_library PROPERTIES OUTPUT_NAME user_library
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
plain_build(workload_user_library)

readlat_workload(user_plain plain.c twin.c acts.c)
plain_build(workload_user_plain -pie)
readlat_workload(user_fixed plain.c twin.c acts.c)
plain_build(workload_user_fixed -no-pie)
readlat_workload(user_throws throws.cpp acts.c)
plain_build(workload_user_throws)
readlat_workload(user_fibres fibres.c acts.c)
plain_build(workload_user_fibres)
readlat_workload(user_jumps jumps.cpp acts.c)
plain_build(workload_user_jumps)
foreach(name plain fixed throws jumps)
  target_link_libraries(workload_user_${name} PRIVATE workload_user_library)
endforeach()

# hardened.cpp as user_hardened_NAME. It takes both compilers, whichever builds the project.
function(hardened_build name)
  set(program ${PROJECT_BINARY_DIR}/tests/bin/user_hardened_${name})
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/hardened.cpp)
  add_custom_command(OUTPUT ${program} COMMAND ${ARGN} ${source} -o ${program} DEPENDS ${source})
  add_custom_target(workload_user_hardened_${name} DEPENDS ${program})
  add_dependencies(user_workloads workload_user_hardened_${name})
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(clang ${READLAT_CLANG} --driver-mode=g++ -O2)
  hardened_build(trapv ${clang} -ftrapv)
  hardened_build(sanitize_trap ${clang} -fsanitize=undefined -fsanitize-trap=all -fcf-protection)
  hardened_build(retpoline ${clang} -mretpoline -fuse-ld=lld -Wl,-z,retpolineplt)
  hardened_build(sections ${clang} -fbasic-block-sections=all -fuse-ld=lld)
  hardened_build(thunks g++ -O2 -fcf-protection=none -mindirect-branch=thunk -mfunction-return=thunk)
  hardened_build(inline_thunks g++ -O2 -fcf-protection=none -mindirect-branch=thunk-inline
                 -mfunction-return=thunk-inline)
  hardened_build(static g++ -O2 -static -ftrapv -fcf-protection -fstack-protector-all)
endif()
