readlat_unit_tests(base readlat_run)
