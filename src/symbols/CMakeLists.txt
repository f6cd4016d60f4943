pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
find_package(ZLIB REQUIRED)
# libdw loads liblzma anyway. libiberty is an archive, from which only Rust's demangler is taken.
readlat_library(symbols PkgConfig::libdw ZLIB::ZLIB lzma iberty ${CMAKE_DL_LIBS}
                PUBLIC readlat_base)
readlat_replaceable(compressed.cpp)

# libzstd and libdebuginfod are loaded on demand. Debian keeps demangle.h in libiberty/, and Fedora
# does not.
foreach(header demangle.h lzma.h zstd.h elfutils/debuginfod.h)
  string(MAKE_C_IDENTIFIER "READLAT_FOLDER_OF_${header}" folder)
  find_path(${folder} ${header} PATH_SUFFIXES libiberty REQUIRED)
  target_include_directories(readlat_symbols SYSTEM PRIVATE ${${folder}})
endforeach()
