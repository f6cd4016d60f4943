add_executable(bench_user_calls calls.c)
add_executable(bench_queries queries.c)
