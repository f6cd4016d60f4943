# shellcheck shell=bash disable=SC2154,SC2034  # The harness sets the variables, and reads $tracer.
# vfs_read by an integer and by a string, each of which takes turns among 8 values. bpftrace reads
# them at the return, which saves it a map. Its strings are 1,024 bytes unless it is told otherwise.
export BENCH_FILES=1
file_name='args.file->f_path.dentry->d_name.name'
by_value() { tracer=("${bpftrace[@]}" "$(bpftrace_script fentry:vfs_read fexit:vfs_read "[$2]" "$1")"); }
tracer_bpftrace_integer() { by_value "$1" args.count; }
tracer_bpftrace_string() { by_value "$1" "str($file_name)"; }
tracer_bpftrace_short_string() { by_value "$1" "str($file_name, 32)"; }
tracer_readlat_integer() { trace_vfs_read "$1" -u --by args.count --backend fentry; }
tracer_readlat_string() { trace_vfs_read "$1" -u --by "str($file_name)" --backend fentry; }
tracer_readlat_default_integer() { trace_vfs_read "$1" -u --by args.count; }
tracer_readlat_default_string() { trace_vfs_read "$1" -u --by "str($file_name)"; }

compare "Instructions added to a read, $(uname -r)" 1 workload 20000 1 floor_fentry \
  readlat{,_default}_{integer,string} bpftrace_{integer,string,short_string}
for kind in integer string; do same_rows "readlat_$kind" "bpftrace_$kind"; done
for ours in readlat readlat_default; do
  ratio "${ours}_integer" bpftrace_integer 0.5
  ratio "${ours}_string" bpftrace_string 0.7
  ratio "${ours}_string" bpftrace_short_string 0.7
done
