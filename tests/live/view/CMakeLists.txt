readlat_live_tests(view)
readlat_runs_beside_others(view 30)
readlat_guest_tests(view SERIES NONE)
