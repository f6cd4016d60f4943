readlat_live_tests(manual)
readlat_runs_beside_others(manual 5)
readlat_guest_tests(manual SERIES NONE)
