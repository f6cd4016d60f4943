# shellcheck shell=bash disable=SC2034,SC2154  # The harness shares these variables.
# vfs_read by comm and file. The guest's clock counts instructions, so one round is exact.

# Enough charts for check_count to see every call.
tracer_readlat_file_default() { trace_vfs_read '' --by "comm,file" --top 100; }
tracer_readlat_file() { tracer_readlat_file_default && tracer+=(--backend fentry); }

tracer_bpftrace_inode() {
  tracer=("${bpftrace[@]}" "$(bpftrace_script fentry:vfs_read fexit:vfs_read '[comm, args.file->f_inode->i_ino]')")
}

compare "Instructions added to a read, $(uname -r)" 1 everyone 20000 1 \
  floor_fentry readlat_file readlat_file_default bpftrace_inode
budget readlat_file 930 floor_fentry bpftrace_inode
