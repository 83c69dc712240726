/* gb-loan.c: has the launcher send descriptors through a socket. */
#include "preload/hooks/gb-loan.h"

#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/log/gb-modules.h"
#include "preload/stream/gb-buffers.h"
#include "preload/stream/gb-link.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The loader knows a library by its name for good, so this must be one that no program uses. */
#define BY_NUMBER "/proc/self/././fd/"

static int
receive_file (int socket)
{
  _Alignas(struct cmsghdr) char control[CMSG_SPACE (sizeof (int))];
  char byte;
  struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = sizeof control };
  int fd = -1;

  if (gb_syscall (SYS_recvmsg, socket, (long) &message, MSG_DONTWAIT) == 1
      && message.msg_controllen >= CMSG_LEN (sizeof fd))
    memcpy (&fd, control + CMSG_LEN (0), sizeof fd);
  return fd;
}

/* -1 if the launcher cannot send it. */
static int
borrow_file (GbPetitionKind kind)
{
  GbHeldBuffer held = { 0 };
  GbPetition *petition;
  struct stat status;
  int ends[2] = { -1, -1 }, fd = -1;

  if (!gb_system_allows (SYS_recvmsg)
      || gb_syscall (SYS_socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, (long) ends) != 0)
    return -1;
  if (gb_syscall (SYS_newfstatat, ends[1], (long) "", (long) &status, AT_EMPTY_PATH) == 0
      && (petition = gb_petition_open (&held, kind, "")) != NULL)
    {
      petition->parent = ends[1];
      petition->address = status.st_ino;
      if (gb_petition_send (&held))
        fd = receive_file (ends[0]);
    }
  gb_petition_close (&held);
  gb_syscall (SYS_close, ends[0]);
  gb_syscall (SYS_close, ends[1]);
  return fd;
}

long
gb_loan_test_library (void)
{
  const char *path = gb_modules_get_own_path ();

  return gb_startup_match (path, BY_NUMBER) != NULL
             ? -ENOENT
             : gb_syscall (SYS_faccessat, AT_FDCWD, (long) path, R_OK);
}

bool
gb_loan_take (GbLoan *self, bool file, bool library)
{
  if (library && (self->library = borrow_file (GB_PETITION_LIBRARY)) >= 0)
    gb_put_number (stpcpy (self->path, BY_NUMBER), self->library, 10);
  return (!library || gb_syscall (SYS_faccessat, AT_FDCWD, (long) self->path, R_OK) == 0)
         && (!file || (self->file = borrow_file (GB_PETITION_FILE)) >= 0);
}

void
gb_loan_close (GbLoan *self)
{
  if (self->file >= 0)
    gb_syscall (SYS_close, self->file);
  if (self->library >= 0)
    gb_syscall (SYS_close, self->library);
  *self = (GbLoan){ -1, -1 };
}

void
gb_loan_return_library (void)
{
  const char *path = gb_modules_get_own_path (), *number = gb_startup_match (path, BY_NUMBER);
  char *at = (char *) gb_startup_get_variable ("LD_PRELOAD=");
  const char *rest = at != NULL ? gb_startup_match (at, path) : NULL;

  if (number == NULL || rest == NULL)
    return;
  gb_syscall (SYS_close, gb_take_number (&number, 10));

  /* An exec that passes no hook must not load whatever has that number next. */
  for (rest += *rest == ':'; *at != '\0'; rest += *rest != '\0')
    *at++ = *rest;
}
