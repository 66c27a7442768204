// Only a Unix socket carries an open file to another process. Those here have abstract names, so they leave nothing in
// the file system.
#include "runtime/host/descriptor_passing.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>
#include <random>

namespace dtfft::detail {
namespace {

/// Any process of the machine can see a socket's name and send to it, but only the ranks know its secret.
struct SocketAddress {
  std::uint64_t name = 0;
  std::uint64_t secret = 0;

  static SocketAddress random() {
    std::random_device device;
    std::uniform_int_distribution<std::uint64_t> draw;
    return {draw(device), draw(device)};
  }

  [[nodiscard]] sockaddr_un native() const {
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    fmt::format_to(&address.sun_path[1], "dtfft-{:016x}", name);
    return address;
  }
};

/// One secret and one descriptor.
struct Datagram {
  Datagram() {
    header.msg_iov = &payload;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  Datagram(const Datagram&) = delete;
  Datagram& operator=(const Datagram&) = delete;

  std::uint64_t secret = 0;
  iovec payload{&secret, sizeof secret};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

void check_socket(long result, const char* action) {
  if (result < 0) {
    fail(ErrorCode::io, "the ranks of a node cannot {} a Unix socket: {}.", action, std::strerror(errno));
  }
}

Descriptor open_socket(const SocketAddress& address) {
  Descriptor opened(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  check_socket(opened.get(), "open");
  const sockaddr_un name = address.native();
  check_socket(bind(opened.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name), "name");
  return opened;
}

void send_descriptor(const Descriptor& socket, const Descriptor& file, const SocketAddress& to) {
  sockaddr_un name = to.native();
  Datagram datagram;
  datagram.secret = to.secret;
  datagram.header.msg_name = &name;
  datagram.header.msg_namelen = sizeof name;
  cmsghdr* const rights = CMSG_FIRSTHDR(&datagram.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  const int number = file.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  check_socket(sendmsg(socket.get(), &datagram.header, 0), "send through");
}

/// The descriptor has been sent already.
Descriptor receive_descriptor(const Descriptor& socket, const SocketAddress& mine) {
  while (true) {
    Datagram datagram;
    check_socket(recvmsg(socket.get(), &datagram.header, MSG_CMSG_CLOEXEC), "receive a file through");
    int number = -1;
    if (const cmsghdr* const rights = CMSG_FIRSTHDR(&datagram.header); rights != nullptr) {
      std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    }
    if (Descriptor file(number); datagram.secret == mine.secret && number >= 0) {
      return file;
    }
  }
}

}  // namespace

Descriptor broadcast_descriptor(const Communicator& node, Descriptor file, int root) {
  if (node.size() == 1) {
    return file;
  }
  SocketAddress mine;
  Descriptor socket;
  node.together([&] {
    mine = SocketAddress::random();
    socket = open_socket(mine);
  });
  const std::vector<SocketAddress> addresses = node.all_gather_one(mine);

  // The holders double in each round, so no socket ever has more than one datagram on its way.
  const int place = (node.rank() - root + node.size()) % node.size();
  for (int holders = 1; holders < node.size(); holders *= 2) {
    node.together([&] {
      if (place < holders && place + holders < node.size()) {
        send_descriptor(socket, file, addresses[(node.rank() + holders) % node.size()]);
      }
    });
    node.together([&] {
      if (holders <= place && place < 2 * holders) {
        file = receive_descriptor(socket, mine);
      }
    });
  }
  return file;
}

}  // namespace dtfft::detail
