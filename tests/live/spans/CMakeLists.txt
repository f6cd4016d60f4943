readlat_live_tests(spans readlat_api)
readlat_runs_beside_others(spans 10)
add_dependencies(live_spans span_workloads workload_files)
readlat_guest_tests(spans ALSO "Usdt.EverySite*" "Usdt.ItsSemaphore*" "SpanId.PairsJobs*"
                               "SpanId.AProcessThatEnds*" "Points.EachKind*")
