// The peer and the port of the socket that a call is for.
#pragma once

#include <bpf/bpf_endian.h>

#include "measure/arguments.bpf.h"
#include "measure/texts.bpf.h"
#include "net_types.h"

// The start of every struct sockaddr that readlat can name.
union any_address {
  struct {
    __u16 family;
    __be16 port;
    __be32 ipv4;  // For IPv6, the flow label.
    __u8 ipv6[16];
  };
  struct {
    __u16 unix_family;
    char path[UNIX_PATH_MAX];
  };
};

enum { IPV4_SIZE = 8, IPV6_SIZE = 24 };

static __always_inline union any_address* address_in(struct walk* walk) {
  return (union any_address*)walk->path.text;
}

static __always_inline struct sock* sock_in(__u64 word, enum socket_holder holder) {
  if (holder == IN_SOCK) return (struct sock*)word;
  if (holder == IN_DESCRIPTOR) word = (__s64)word < 0 ? 0 : (__u64)file_of_descriptor(word);
  if (holder != IN_SOCKET) {
    struct file* file = (struct file*)word;
    if (BPF_CORE_READ(file, f_inode, i_sb, s_magic) != SOCKFS_MAGIC) return NULL;
    word = (__u64)BPF_CORE_READ(file, private_data);
  }
  return BPF_CORE_READ((struct socket*)word, sk);
}

// Copies a struct sockaddr to the walk, without the bytes that do not tell peers apart.
static __always_inline bool copy_address(struct walk* walk, const void* from, __u64 size,
                                         bool user) {
  union any_address* address = address_in(walk);
  if (size > sizeof *address) size = sizeof *address;
  barrier_var(size);
  if (size > sizeof *address || size < sizeof address->family) return false;
  if (user ? bpf_probe_read_user(address, size, from) : bpf_probe_read_kernel(address, size, from))
    return false;
  ((char*)address)[size] = 0;
  __u64 kept = sizeof address->family;
  if (address->family == AF_INET) kept = IPV4_SIZE;
  if (address->family == AF_INET6) {
    kept = IPV6_SIZE;
    address->ipv4 = 0;
  }
  if (address->family == AF_UNIX) {
    // An abstract name starts with a NUL, and all of its bytes count.
    kept = address->path[0] == 0
               ? size
               : kept - 1 +
                     bpf_probe_read_kernel_str(walk->argument, UNIX_PATH_MAX + 1, address->path);
  }
  walk->path.length = kept;
  return kept <= size;
}

// Both ends of a connection go by the name that the server listens on.
static __always_inline bool copy_unix_peer(struct walk* walk, struct unix_sock* own) {
  if (!bpf_core_field_exists(own->peer)) return true;
  struct unix_sock* peer = (struct unix_sock*)BPF_CORE_READ(own, peer);
  if (!peer) return false;
  struct unix_address* name = BPF_CORE_READ(peer, addr);
  if (!name) name = BPF_CORE_READ(own, addr);
  if (name)
    copy_address(walk, __builtin_preserve_access_index(&name->name), BPF_CORE_READ(name, len),
                 false);
  return true;
}

// False if the socket is not connected.
static __always_inline bool copy_peer(struct walk* walk, struct sock* sock) {
  union any_address* address = address_in(walk);
  address->family = BPF_CORE_READ(sock, __sk_common.skc_family);
  walk->path.length = sizeof address->family;
  if (address->family == AF_UNIX) return copy_unix_peer(walk, (struct unix_sock*)sock);
  if (address->family == AF_INET) {
    address->ipv4 = BPF_CORE_READ(sock, __sk_common.skc_daddr);
    walk->path.length = IPV4_SIZE;
  } else if (address->family == AF_INET6 && bpf_core_field_exists(sock->__sk_common.skc_v6_daddr)) {
    address->ipv4 = 0;
    bpf_core_read(address->ipv6, sizeof address->ipv6, &sock->__sk_common.skc_v6_daddr);
    walk->path.length = IPV6_SIZE;
  } else {
    return true;
  }
  address->port = BPF_CORE_READ(sock, __sk_common.skc_dport);
  return address->port != 0;
}

// These two start a struct msghdr too.
struct given_address {
  __u64 address;
  __u32 size;
};

// The address in the arguments of the current system call.
static __noinline int find_given_address(enum address_source source, struct given_address* given) {
  const void* registers = user_registers();
  const enum convention convention = syscall_convention();
  const __u32 first = source == AS_IN_SENDTO || source == AS_IN_RECVFROM ? 4 : 1;
  const __u64 size = argument(registers, convention, first + 1);
  *given = (struct given_address){argument(registers, convention, first), size};
  if (source == AS_IN_SENDMSG || source == AS_IN_RECVMSG)
    bpf_probe_read_user(given, sizeof *given, (void*)given->address);
  if (source == AS_IN_RECVFROM) bpf_probe_read_user(&given->size, sizeof given->size, (void*)size);
  if (!given->address) given->size = 0;
  return 0;
}

// False if there is none.
static __always_inline bool copy_given_address(struct walk* walk, enum address_source source) {
  struct given_address given = {};
  find_given_address(source, &given);
  if (given.size < sizeof(__u16)) return false;
  walk->found = false;  // What it had is written over.
  return copy_address(walk, (void*)given.address, given.size, true);
}

// Whether a call that receives has room for all of its sender's address.
static __always_inline bool will_have_sender(struct walk* walk, enum address_source source) {
  struct given_address given = {};
  find_given_address(source, &given);
  return given.size >=
         (address_in(walk)->family == AF_UNIX ? sizeof(__u16) + UNIX_PATH_MAX : walk->path.length);
}

// The socket's own port if it is a server's, and else 0. One that was accepted has the backlog of
// the one that listens.
static __always_inline __u64 served_port(struct sock* sock) {
  const __u32 family = BPF_CORE_READ(sock, __sk_common.skc_family);
  if (family != AF_INET && family != AF_INET6) return 0;
  const bool serves = BPF_CORE_READ(sock, sk_type) == SOCK_DGRAM
                          ? BPF_CORE_READ_BITFIELD_PROBED(sock, sk_userlocks) & SOCK_BINDPORT_LOCK
                          : BPF_CORE_READ(sock, sk_max_ack_backlog);
  return serves ? BPF_CORE_READ(sock, __sk_common.skc_num) : 0;
}

static __always_inline __u64 describe_address(struct walk* walk, enum value_form form) {
  if (form == FORM_PEER) return id_of_text(walk, TEXT_ADDRESS, true);
  const union any_address* address = address_in(walk);
  const __u32 family = READ_ONCE(address->family);
  return family == AF_INET || family == AF_INET6 ? bpf_ntohs(address->port) : NO_VALUE;
}

// These two are global, so that the verifier follows them once.

// The peer or the port of the socket that `word` leads to. It is KEY_UNKNOWN if only the call's
// return will say.
__noinline long read_socket(__u64 word, __u32 holder, __u32 source, __u32 form) {
  struct sock* sock = has(SOCKETS) || follows_waits() ? sock_in(word, holder) : NULL;
  if (!sock) return (long)NO_VALUE;
  const __u64 port = form == FORM_PORT ? served_port(sock) : 0;
  struct walk* walk = port ? NULL : lock_walk();
  if (!walk) return (long)(port ? port : VALUE_UNREADABLE);
  // Through memory, so that the verifier follows what comes next only once.
  walk->found = copy_peer(walk, sock);
  // A connected socket for datagrams can send elsewhere all the same.
  if (source != NO_ADDRESS && source < AS_IN_RECVFROM &&
      (!READ_ONCE(walk->found) || BPF_CORE_READ(sock, sk_type) == SOCK_DGRAM) &&
      copy_given_address(walk, source))
    walk->found = true;
  __u64 value = NO_VALUE;
  if (READ_ONCE(walk->found)) {
    value = describe_address(walk, form);
  } else if (source >= AS_IN_RECVFROM && will_have_sender(walk, source)) {
    value = KEY_UNKNOWN;
  }
  unlock(&walk->lock);
  return (long)value;
}

// At the return of a call that has received a datagram.
__noinline long read_sender(__u32 source, __u32 form) {
  struct walk* walk = has(SOCKETS) ? lock_walk() : NULL;
  if (!walk) return (long)VALUE_UNREADABLE;
  const __u64 value = copy_given_address(walk, source) ? describe_address(walk, form) : NO_VALUE;
  unlock(&walk->lock);
  return (long)value;
}
