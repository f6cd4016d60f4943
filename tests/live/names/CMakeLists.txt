readlat_live_tests(names)
readlat_guest_tests(names SERIES NONE)
