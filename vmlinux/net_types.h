// The kernel's types for sockets; see vmlinux.h.
#pragma once

#include "vmlinux.h"

#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define SOCK_DGRAM 2
#define SOCK_BINDPORT_LOCK 8
#define UNIX_PATH_MAX 108

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct in6_addr {};

struct sock_common {
  __be32 skc_daddr;
  __be16 skc_dport;
  __u16 skc_num;
  unsigned short skc_family;
  struct in6_addr skc_v6_daddr;
};

struct sock {
  struct sock_common __sk_common;
  __u8 sk_userlocks : 4;
  __u16 sk_type;
  __u32 sk_max_ack_backlog;
};

struct socket {
  struct sock* sk;
};

struct sockaddr_un {};

struct unix_address {
  int len;
  struct sockaddr_un name[0];
};

struct unix_sock {
  struct unix_address* addr;
  struct sock* peer;
};

#pragma clang attribute pop
