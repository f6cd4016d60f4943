readlat_live_tests(names)
readlat_runs_beside_others(names 30)
readlat_guest_tests(names SERIES NONE)
