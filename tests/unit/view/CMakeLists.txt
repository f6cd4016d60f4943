readlat_unit_tests(view readlat_view)
