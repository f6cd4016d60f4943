readlat_live_tests(advice)
readlat_runs_beside_others(advice 10)
add_dependencies(live_advice workload_calls)
# Only 5.10 counts BPF's memory as locked memory.
readlat_guest_tests(advice SERIES 5.10 6.12)
# Only 6.1 refuses uprobes to CAP_PERFMON.
readlat_guest_tests(advice SERIES 6.1 ONLY "*.DoctorAndTheTracerAgreeOnUprobes")
