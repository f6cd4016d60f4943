# `cpack --config build/CPackConfig.cmake -B build` makes the packages readlat and readlat-dev.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "readlat maintainers")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME readlat)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION admin)
string(JOIN "\n" CPACK_DEBIAN_PROGRAM_DESCRIPTION
  "readlat times kernel functions, system calls, user functions and disk requests"
  "with BPF, and explains the slow ones. It also counts and samples CPU events.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps does not see what is loaded with dlopen().
file(STRINGS ${CAPSTONE_INCLUDE_DIR}/capstone/capstone.h major REGEX "^#define CS_API_MAJOR ")
string(REGEX MATCH "[0-9]+" major "${major}")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "libcapstone${major}, libpfm4, libzstd1")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS libdebuginfod1)

set(CPACK_DEBIAN_DEV_PACKAGE_NAME readlat-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_DESCRIPTION
    "Headers, static libraries and CMake files of readlat::counters and readlat::latency.")
string(JOIN ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS libbpf-dev libdw-dev libfmt-dev libiberty-dev
       liblzma-dev pkgconf zlib1g-dev "${CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS}")

if(READLAT_SERVE)
  string(APPEND CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS ", libmicrohttpd12")
endif()

include(CPack)
