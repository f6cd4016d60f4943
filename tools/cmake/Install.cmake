# The component "program" is what users run, and "dev" is what other projects link.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(packaging ${PROJECT_SOURCE_DIR}/tools/packaging)
set(generated ${PROJECT_BINARY_DIR}/packaging)

install(TARGETS readlat)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)

# These come from the program's --help, so a cross build has none.
if(NOT CMAKE_CROSSCOMPILING)
  set(manuals ${generated}/readlat.1.gz ${generated}/readlat.bash ${generated}/_readlat)
  file(GLOB templates CONFIGURE_DEPENDS ${packaging}/*.in ${packaging}/*.awk ${packaging}/*.bash)
  add_custom_command(OUTPUT ${manuals}
    COMMAND ${packaging}/from-help $<TARGET_FILE:readlat> ${generated}
    DEPENDS readlat ${packaging}/from-help ${templates}
    COMMENT "Writing the man page and the completions"
    VERBATIM)
  add_custom_target(manuals ALL DEPENDS ${manuals})
  install(FILES ${generated}/readlat.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${generated}/readlat.bash RENAME readlat
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

# What depends on the prefix has to wait for it: `cmake --install --prefix` and CPack set their own.
if(TARGET readlat_serve)
  set(unit ${packaging}/readlat.service)
  install(FILES ${packaging}/alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/readlat)
endif()
configure_file(${packaging}/by-prefix.cmake.in ${generated}/by-prefix.cmake @ONLY)
install(SCRIPT ${generated}/by-prefix.cmake)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/readlat)
install(DIRECTORY include/readlat TYPE INCLUDE COMPONENT dev)
foreach(library counters latency)
  string(TOUPPER ${library} upper)
  foreach(part IN LISTS READLAT_${upper}_PARTS)
    get_target_property(public_name readlat_${part} EXPORT_NAME)
    if(NOT public_name)
      set_target_properties(readlat_${part} PROPERTIES EXPORT_NAME internal_${part})
    endif()
    install(TARGETS readlat_${part} EXPORT readlat-${library}
            ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/readlat COMPONENT dev
            INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endforeach()
  install(EXPORT readlat-${library} NAMESPACE readlat:: DESTINATION ${config_dir} COMPONENT dev)
endforeach()
# Every release keeps the interface of all earlier ones, whatever its number.
write_basic_package_version_file(${generated}/readlat-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${packaging}/readlat-config.cmake ${generated}/readlat-config-version.cmake
        DESTINATION ${config_dir} COMPONENT dev)
