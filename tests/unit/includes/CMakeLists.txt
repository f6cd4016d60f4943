add_test(NAME unit.includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/test)
set_tests_properties(unit.includes PROPERTIES LABELS unit)
