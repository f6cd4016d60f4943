find_program(READLAT_CLANG NAMES clang-14 clang clang-19 REQUIRED DOC "Compiles the BPF programs")
find_program(READLAT_BPFTOOL bpftool PATHS /usr/sbin /sbin REQUIRED DOC "Generates the skeletons")

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(READLAT_BPF_ARCH x86)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(READLAT_BPF_ARCH arm64)
else()
  message(FATAL_ERROR "readlat runs on x86-64 and arm64, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()

# v3 gives 32-bit registers and jumps, which every supported kernel has.
set(READLAT_BPF_FLAGS -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Wextra -Wno-unused-parameter
    -D__TARGET_ARCH_${READLAT_BPF_ARCH} -I${PROJECT_SOURCE_DIR}/bpf -I${PROJECT_SOURCE_DIR}/vmlinux
    -fdebug-prefix-map=${PROJECT_SOURCE_DIR}/=)
list(TRANSFORM libbpf_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE libbpf_include_flags)
list(APPEND READLAT_BPF_FLAGS ${libbpf_include_flags})
if(READLAT_WERROR)
  list(APPEND READLAT_BPF_FLAGS -Werror)
endif()
# tools/lint reads the flags from here: the compilation database has no custom commands.
list(JOIN READLAT_BPF_FLAGS "\n" flag_lines)
file(WRITE ${PROJECT_BINARY_DIR}/bpf_flags.txt "${flag_lines}\n")

# readlat_skeleton(TARGET NAME SOURCE [FLAGS...]) compiles SOURCE, and lets TARGET include
# "NAME.skel.h", which declares `struct NAME_bpf`.
function(readlat_skeleton target name source)
  set(dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${dir})
  # `gen object` drops the DWARF and keeps the BTF.
  add_custom_command(OUTPUT ${dir}/${name}.skel.h
    COMMAND ${READLAT_CLANG} ${READLAT_BPF_FLAGS} ${ARGN} -MD -MF ${dir}/${name}.d
            -MT ${dir}/${name}.skel.h -c ${source} -o ${dir}/${name}.debug.o
    COMMAND ${READLAT_BPFTOOL} gen object ${dir}/${name}.bpf.o ${dir}/${name}.debug.o
    COMMAND ${READLAT_BPFTOOL} gen skeleton ${dir}/${name}.bpf.o name ${name}_bpf > ${dir}/${name}.tmp
    COMMAND ${CMAKE_COMMAND} -E rename ${dir}/${name}.tmp ${dir}/${name}.skel.h
    DEPENDS ${source}
    DEPFILE ${dir}/${name}.d
    COMMENT "Building BPF skeleton ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE ${dir}/${name}.skel.h)
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${dir}>)
endfunction()
