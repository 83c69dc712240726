/* gb-entrance.c: the process makes a pair of sockets, and we take one end and send through it. */
#include "record/attach/gb-entrance.h"

#include "capture/gb-attach-request.h"
#include "record/gb-library.h"
#include "record/plan/gb-plan-file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A message with one descriptor. */
typedef struct
{
  struct msghdr header;
  struct iovec vector;
  struct
  {
    size_t length;
    int level, type;
  } control; /* a cmsghdr, which can have nothing after it */
  int fd;
  int padding;
  char byte;
} Parcel;

/* @place is where it will be. */
static Parcel
make_parcel (guint64 place, int fd)
{
  return (Parcel){ { .msg_iov = GSIZE_TO_POINTER (place + offsetof (Parcel, vector)),
                     .msg_iovlen = 1,
                     .msg_control = GSIZE_TO_POINTER (place + offsetof (Parcel, control)),
                     .msg_controllen = CMSG_SPACE (sizeof fd) },
                   { GSIZE_TO_POINTER (place + offsetof (Parcel, byte)), 1 },
                   { CMSG_LEN (sizeof fd), SOL_SOCKET, SCM_RIGHTS },
                   fd };
}

#define make_call(host, thread, ...)                                                               \
  gb_borrowed_thread_call (thread, (host)->syscall, (const guint64[5]){ __VA_ARGS__ })

gboolean
gb_entrance_send_file (GPid pid, int their_end, int fd)
{
  int process = syscall (SYS_pidfd_open, pid, 0);
  int end = process >= 0 ? syscall (SYS_pidfd_getfd, process, their_end, 0) : -1;
  Parcel parcel;
  gboolean sent;

  parcel = make_parcel (GPOINTER_TO_SIZE (&parcel), fd);
  sent = end >= 0 && sendmsg (end, &parcel.header, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
  if (end >= 0)
    close (end);
  if (process >= 0)
    close (process);
  return sent;
}

int
gb_entrance_pass_file (GbHost *host, GbBorrowedThread *thread, int fd)
{
  guint64 scratch = gb_borrowed_thread_get_scratch (thread);
  Parcel parcel = make_parcel (scratch, -1);
  int ends[2] = { -1, -1 };

  if (!gb_host_write (host, scratch, ends, sizeof ends)
      || !make_call (host, thread, SYS_socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, scratch)
      || !gb_host_read (host, scratch, ends, sizeof ends) || ends[0] < 0)
    return -1;
  if (!gb_entrance_send_file (host->pid, ends[0], fd)
      || !gb_host_write (host, scratch, &parcel, sizeof parcel)
      || !make_call (host, thread, SYS_recvmsg, ends[1], scratch, MSG_DONTWAIT | MSG_CMSG_CLOEXEC)
      || !gb_host_read (host, scratch, &parcel, sizeof parcel))
    parcel.fd = -1;
  make_call (host, thread, SYS_close, ends[0]);
  make_call (host, thread, SYS_close, ends[1]);
  return parcel.fd;
}

static gboolean
has_build_id (const char *path, GBytes *wanted)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  GbPlanFile *file = fd >= 0 ? gb_plan_file_new (fd) : NULL;
  const guint8 *id = NULL;
  gsize length = file != NULL ? gb_plan_file_get_build_id (file, &id) : 0;
  g_autoptr (GBytes) found = g_bytes_new (id, length);

  g_clear_pointer (&file, gb_plan_file_free);
  if (fd >= 0)
    close (fd);
  return g_bytes_equal (found, wanted);
}

gboolean
gb_entrance_find (GbHost *host, const char *library, guint64 *function, GError **error)
{
  g_autoptr (GBytes) id = NULL;

  *function = gb_host_find_function (host, GB_LIBRARY_NAME, GB_ATTACH_FUNCTION, &id);
  return id == NULL || (*function != 0 && has_build_id (library, id))
         || gb_fail (error, GB_ERROR_UNAVAILABLE,
                     _ ("another version of Goldbar has been in it. Use that one, or start the "
                        "program anew"));
}

/* Whether the process, which may be another user's, finds our file by our path. */
static gboolean
shares_file (GbHost *host, const char *path)
{
  g_autofree char *theirs = g_strdup_printf ("/proc/%d/root%s", host->pid, path);
  g_autofree char *process = g_strdup_printf ("/proc/%d/stat", host->pid);
  struct stat ours, seen, owner;

  return stat (path, &ours) == 0 && stat (theirs, &seen) == 0 && stat (process, &owner) == 0
         && ours.st_dev == seen.st_dev && ours.st_ino == seen.st_ino && owner.st_uid == geteuid ();
}

static void
open_by_name (GbHost *host, GbBorrowedThread *thread, const char *name)
{
  guint64 scratch = gb_borrowed_thread_get_scratch (thread);

  if (strlen (name) < GB_BORROWED_SCRATCH && gb_host_write (host, scratch, name, strlen (name) + 1))
    gb_borrowed_thread_call (thread, host->dlopen, (const guint64[5]){ scratch, RTLD_NOW });
}

void
gb_entrance_load (GbHost *host, GbBorrowedThread *thread, const char *library)
{
  g_autofree char *name = NULL;
  int fd, theirs;

  if (shares_file (host, library))
    {
      open_by_name (host, thread, library);
      return;
    }
  if ((fd = open (library, O_RDONLY | O_CLOEXEC)) < 0)
    return;
  theirs = gb_entrance_pass_file (host, thread, fd);
  close (fd);
  if (theirs < 0)
    return;
  /* The loader would take a later library of the plain name for this one. */
  name = g_strdup_printf ("/proc/thread-self/fd/../fd/%d", theirs);
  open_by_name (host, thread, name);
  make_call (host, thread, SYS_close, theirs);
}
