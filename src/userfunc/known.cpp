#include "userfunc/known.h"

#include "base/name_patterns.h"
#include "base/strings.h"

namespace readlat::userfunc {
namespace {

/// "__memcpy_chk" is "memcpy".
std::string_view bare(std::string_view name) {
  name = without_underscores(name);
  if (name.ends_with("_chk")) name.remove_suffix(4);
  return name;
}

}  // namespace

bool is_self_contained(std::string_view name) {
  return is_one_of(
      bare(name),
      "malloc calloc realloc reallocarray free memalign posix_memalign aligned_alloc"
      " memcpy mempcpy memmove memset memcmp bcmp memchr memrchr memmem strlen strnlen"
      " strcmp strncmp strcasecmp strncasecmp strchr strrchr strchrnul strstr strspn"
      " strcspn strpbrk strcpy stpcpy strncpy strcat strncat strdup strndup strtol"
      " strtoul strtoll strtoull strtod atoi errno_location ctype_b_loc"
      " ctype_tolower_loc ctype_toupper_loc tls_get_addr stack_chk_fail assert_fail abort"
      " pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_self"
      " pthread_getspecific clock_gettime gettimeofday time getpid getppid"
      " sqrt exp log pow sin cos tan floor ceil round fmod");
}

bool is_cancellation_point(std::string_view name) {
  return is_one_of(
      bare(name),
      "read write pread pwrite pread64 pwrite64 readv writev open open64 openat close"
      " fsync fdatasync poll select epoll_wait accept connect send recv sendto recvfrom"
      " sleep usleep nanosleep clock_nanosleep pthread_cond_wait pthread_cond_timedwait"
      " sem_wait");
}

bool needs_return_address(std::string_view name) {
  return is_one_of(bare(name),
                   "setjmp sigsetjmp getcontext setcontext swapcontext vfork clone clone3 dlopen"
                   " dlmopen dlsym dlvsym dl_iterate_phdr backtrace mcount fentry__ morestack") ||
         name.starts_with("_Unwind_");
}

bool unwinds_stack(std::string_view name) {
  return fits_any(
      {"_Unwind_*", "__cxa_throw*", "__cxa_rethrow*", "__gxx_personality*", "_ULx86_64_*",
       "_ULaarch64_*", "unw_*", "backtrace", "pthread_exit", "thrd_exit"},
      name);
}

bool switches_stacks(std::string_view name) {
  return is_one_of(name,
                   "swapcontext setcontext makecontext jump_fcontext make_fcontext co_switch"
                   " coctx_swap coro_transfer bthread_jump_fcontext libucontext_swapcontext"
                   " _mco_switch acosw slp_switch coroutine_transfer __morestack");
}

bool starts_program(std::string_view name) {
  return is_one_of(name,
                   "execl execle execlp execv execve execveat execvp execvpe fexecve system popen"
                   " posix_spawn posix_spawnp");
}

bool may_install_filter(std::string_view name) {
  return is_one_of(name, "prctl syscall seccomp seccomp_load");
}

bool is_runtime_file(std::string_view path) {
  return fits_any({"libc.so*", "libc-2.*", "libm.so*", "libm-2.*", "ld-linux*", "ld-2.*",
                   "ld-musl*", "libpthread.so*", "libpthread-2.*", "libdl.so*", "libdl-2.*",
                   "librt.so*", "librt-2.*", "libgcc_s*"},
                  path.substr(path.rfind('/') + 1));
}

}  // namespace readlat::userfunc
