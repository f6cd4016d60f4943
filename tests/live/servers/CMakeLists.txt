readlat_live_tests(servers)
readlat_runs_beside_others(servers 5)
readlat_guest_tests(servers SERIES NONE)
