# GoogleTest suites with "Guest" in their names run only in QEMU guests. Each kernel series is
# booted once, as the test guest.SERIES, and runs those suites of every live program.
set(READLAT_GUEST_SERIES 5.10 6.1 6.12 latest)
set(READLAT_GUEST_FILTER "*Guest*.*")

# readlat_guest_tests(NAME [SERIES ...] [ALSO|ONLY PATTERNS...] [EXCEPT PATTERNS...]), after
# readlat_live_tests(NAME), changes what the guests run of that program: on which series (NONE for
# none), and which tests besides, instead or fewer, as patterns of --gtest_filter. Call it again
# for other series.
function(readlat_guest_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SERIES;ALSO;ONLY;EXCEPT")
  if(NOT arg_SERIES)
    set(arg_SERIES ${READLAT_GUEST_SERIES})
  endif()
  string(JOIN ":" filter ${READLAT_GUEST_FILTER} ${arg_ALSO})
  if(arg_ONLY)
    string(JOIN ":" filter ${arg_ONLY})
  endif()
  if(arg_EXCEPT)
    string(JOIN ":" except ${arg_EXCEPT})
    string(APPEND filter "-${except}")
  endif()
  set_target_properties(live_${name} PROPERTIES GUESTS_CHOSEN TRUE)
  foreach(series IN LISTS arg_SERIES)
    if(NOT series IN_LIST READLAT_GUEST_SERIES AND NOT series STREQUAL "NONE")
      message(FATAL_ERROR "No guest has the kernel series ${series}")
    endif()
    set_property(GLOBAL APPEND_STRING PROPERTY READLAT_SUITES_${series}
                 " '$<TARGET_FILE:live_${name}>' '${filter}'")
  endforeach()
endfunction()

# readlat_guest_boot(NAME SERIES COMMAND [OPTIONS...]) adds the test guest.NAME, which has a guest
# to itself. The options are those of tests/guest/run.
function(readlat_guest_boot name series command)
  if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    return()  # The guests run this machine's programs.
  endif()
  add_test(NAME guest.${name}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/guest/run -k ${series} -t 1800 ${ARGN} ${command})
  # What a guest's kernel offers is known, so there is no reason for a test to skip.
  set_tests_properties(guest.${name} PROPERTIES LABELS guest TIMEOUT 2100 COST 100
                       FAIL_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
  if(NOT series STREQUAL "6.1")
    set_tests_properties(guest.${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

# Call it once, after every live program has been declared.
function(readlat_add_guests)
  get_property(names GLOBAL PROPERTY READLAT_LIVE_PROGRAMS)
  foreach(name IN LISTS names)
    get_target_property(chosen live_${name} GUESTS_CHOSEN)
    if(NOT chosen AND name STREQUAL "stat")
      readlat_guest_tests(${name} SERIES 6.1)  # Counting is the same on every kernel.
    elseif(NOT chosen)
      readlat_guest_tests(${name})
    endif()
  endforeach()
  foreach(series IN LISTS READLAT_GUEST_SERIES)
    get_property(suites GLOBAL PROPERTY READLAT_SUITES_${series})
    set(options -d)
    if(series STREQUAL "5.10")
      # It has one return probe for each possible CPU, where the others have at least ten.
      list(APPEND options -c 2,maxcpus=10)
    endif()
    if(suites)
      readlat_guest_boot(${series} ${series} "'${PROJECT_SOURCE_DIR}/tests/guest/suites'${suites}"
                         ${options})
    endif()
    # These take the longest, and 6.1 runs the most. If they start first, the short tests fill the
    # cores at the end.
    if(TEST guest.${series} AND series STREQUAL "6.1")
      set_tests_properties(guest.${series} PROPERTIES COST 600)
    elseif(TEST guest.${series})
      set_tests_properties(guest.${series} PROPERTIES COST 500)
    endif()
  endforeach()
endfunction()
