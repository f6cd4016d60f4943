pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET GLOBAL ncursesw)
readlat_library(view PkgConfig::ncurses PUBLIC readlat_render)
# term.h makes macros of words such as `lines` and `columns`.
set_source_files_properties(screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
