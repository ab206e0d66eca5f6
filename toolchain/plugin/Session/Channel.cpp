#include "Session/Channel.h"
#include "Core/Failure.h"
#include "llvm/ADT/StringExtras.h"
#include <sys/socket.h>

namespace ccwrap {

Channel::Channel() {
  int Host, Ends[2];
  if (!to_integer(address(), Host)) return;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) || !handOver(Host, Ends[1])) giveUp("no channel");
  close(Ends[1]);
  In = Out = Ends[0];
}

Channel::~Channel() {
  if (isLive()) close(In);
}

void Channel::send(StringRef Message) {
  std::string Head = utostr(Message.size()) + '\n';
  for (StringRef Left : {StringRef(Head), Message})
    while (!Left.empty()) {
      ssize_t Done = write(Out, Left.data(), Left.size());
      if (Done < 0 && errno != EINTR) giveUp("the channel has closed");
      Left = Left.drop_front(std::max<ssize_t>(Done, 0));
    }
}

json::Object Channel::receive() {
  while (Pending.find('\n') == std::string::npos) {
    char Chunk[1 << 16];
    ssize_t Done = read(In, Chunk, sizeof Chunk);
    if (!Done || (Done < 0 && errno != EINTR)) giveUp("the channel has closed");
    Pending.append(Chunk, std::max<ssize_t>(Done, 0));
  }
  size_t End = Pending.find('\n');
  Expected<json::Value> Order = json::parse(StringRef(Pending).take_front(End));
  if (!Order || !Order->getAsObject()) giveUp("an order is not a JSON object");
  Pending.erase(0, End + 1);
  return std::move(*Order->getAsObject());
}

bool Channel::handOver(int Host, int End) {
  char Byte = 0;
  alignas(cmsghdr) char Control[CMSG_SPACE(sizeof End)] = {};
  iovec Data{&Byte, 1};
  msghdr Message{};
  Message.msg_iov = &Data, Message.msg_iovlen = 1;
  Message.msg_control = Control, Message.msg_controllen = sizeof Control;
  cmsghdr *Header = CMSG_FIRSTHDR(&Message);
  Header->cmsg_level = SOL_SOCKET, Header->cmsg_type = SCM_RIGHTS, Header->cmsg_len = CMSG_LEN(sizeof End);
  memcpy(CMSG_DATA(Header), &End, sizeof End);
  return sendmsg(Host, &Message, MSG_NOSIGNAL) == 1;
}

} // namespace ccwrap
