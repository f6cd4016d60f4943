# shellcheck shell=bash disable=SC2154  # The harness sets the variables.
# How much a traced Redis slows down. The server and redis-benchmark have a CPU each, and talk over
# a Unix socket without pipelining, so the server makes a read and a write for each request.

requests=200000
taskset -c 0 redis-server --port 0 --unixsocket "$scratch/redis" --dir "$scratch" --save '' >"$scratch/log" &
server=$!
until redis-cli -s "$scratch/redis" ping &>/dev/null; do
  kill -0 $server 2>/dev/null || fail "Redis did not start"
  sleep 0.2
done

for ((round = 0; round < ROUNDS; round++)); do
  for name in untraced top syscount; do
    start_tracer $name $server
    rate=$(taskset -c 1 redis-benchmark -s "$scratch/redis" -n $requests -t get --csv | awk -F'"' '$2 == "GET" { print $4 }')
    stop_tracer $name $requests $((requests * 11 / 10))
    echo "$rate" >>"$scratch/$name.rates"
  done
done

median() { sort -n "$scratch/$1.rates" | sed -n "$(((ROUNDS + 1) / 2))p"; }
printf '\nRequests a second of Redis, the median of %d rounds (%.0f untraced)\n' "$ROUNDS" "$(median untraced)"
for name in top syscount; do
  awk -v name=$name -v rate="$(median $name)" -v untraced="$(median untraced)" \
    'BEGIN { printf "  %-40s %8.0f  %+.1f%%\n", name, rate, 100 * (rate / untraced - 1) }'
done
