readlat_live_tests(servers)
readlat_guest_tests(servers SERIES NONE)
