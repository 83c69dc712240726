/* gb-exec.c: keeps the recorder in the programs that a process runs, whatever environment it gives
 * them, and out of those whose loader would complain.  This may run in a child of vfork(), on its
 * parent's memory and a small stack. */
#include "preload/hooks/gb-exec.h"

#include "capture/gb-obstacle.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/log/gb-modules.h"
#include "preload/log/gb-process.h"
#include "preload/stream/gb-buffers.h"
#include "preload/stream/gb-members.h"

#include <alloca.h>
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define CAPTURE GB_CAPTURE_VARIABLE "="
#define RECORDING GB_RECORDING_VARIABLE "="
#define MOST_VARIABLES 2048
#define LONGEST_PRELOAD 4096
#define LONGEST_INVITATION (sizeof (GbInvitation) / 8 * 17 + 1)

/* An environment, and what it says about us. */
typedef struct
{
  const char *const *entries;
  size_t n;
  const char *preload;
  const char *capture;
  const char *recording;
  bool lists_libraries;
  int lent; /* a descriptor of the shared file that goes with it, or -1 */
} Given;

static Given
read_given (const char *const *entries)
{
  Given self = { entries, .lent = -1 };

  for (; entries != NULL && entries[self.n] != NULL; self.n++)
    {
      self.preload = gb_startup_match (entries[self.n], PRELOAD) ?: self.preload;
      self.capture = self.capture ?: gb_startup_match (entries[self.n], CAPTURE);
      self.recording = self.recording ?: gb_startup_match (entries[self.n], RECORDING);
      self.lists_libraries |=
          gb_startup_match (entries[self.n], "LD_TRACE_LOADED_OBJECTS=") != NULL;
    }
  return self;
}

/* As when goldbar itself is being recorded. */
static bool
names_another_recording (const Given *given)
{
  const char *at = given->recording;

  return at != NULL && given->capture != NULL
         && gb_take_number (&at, 16) != gb_link.invitation.cookie;
}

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

/* A container may hide the shared file, or show it read-only.  Then the launcher sends it.  -1 if
 * it cannot. */
static GB_SLOW int
borrow_file (void)
{
  GbHeldBuffer held = { 0 };
  GbPetition *petition;
  struct stat status;
  int ends[2] = { -1, -1 }, fd = -1;

  if (!gb_system_allows (SYS_recvmsg)
      || gb_syscall (SYS_socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, (long) ends) != 0)
    return -1;
  if (gb_syscall (SYS_newfstatat, ends[1], (long) "", (long) &status, AT_EMPTY_PATH) == 0
      && (petition = gb_petition_open (&held, GB_PETITION_FILE, "")) != NULL)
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

/* Only the library would close a descriptor, so none goes to a program that it cannot enter. */
static GbObstacle
find_obstacle (int at, const char *path, Given *given)
{
  static const int needed[] = { SYS_newfstatat, SYS_faccessat, SYS_openat, SYS_mmap, SYS_close };
  long access;

  for (size_t i = 0; i < GB_COUNT (needed); i++)
    if (!gb_system_allows (needed[i]))
      return GB_OBSTACLE_SANDBOX;
  access = gb_syscall (SYS_faccessat, AT_FDCWD, (long) gb_modules_get_own_path (), R_OK);
  if (access == 0 && (access = gb_link_test_access ()) != 0 && access != -EACCES && access != -EPERM
      && !names_another_recording (given) && !given->lists_libraries
      && gb_obstacle_find (gb_system_call, at, path) == GB_OBSTACLE_NONE
      && (given->lent = borrow_file ()) >= 0)
    return GB_OBSTACLE_NONE;
  if (access != 0)
    return access == -EACCES || access == -EPERM ? GB_OBSTACLE_OTHER_USER : GB_OBSTACLE_OTHER_ROOT;
  return gb_obstacle_find (gb_system_call, at, path);
}

static bool
only_asks_loader (const Given *given, GbObstacle obstacle, const char *path,
                  const char *const *words)
{
  static const char *const questions[] = { "--verify", "--list", "--help", "--version" };

  if (!gb_path_names_glibc_loader (path))
    return given->lists_libraries && obstacle == GB_OBSTACLE_NONE;
  for (size_t i = 0; i < GB_COUNT (questions) && words != NULL && words[0] != NULL; i++)
    if (gb_startup_match (words[1] ?: "", questions[i]) != NULL)
      return true;
  return given->lists_libraries;
}

/* A static program can pass the recorder on to its children.  In these cases nothing can. */
static bool
keeps_library_out (GbObstacle obstacle)
{
  return obstacle == GB_OBSTACLE_32_BIT || obstacle == GB_OBSTACLE_OTHER_USER
         || obstacle == GB_OBSTACLE_OTHER_ROOT || obstacle == GB_OBSTACLE_SANDBOX
         || obstacle == GB_OBSTACLE_NO_PROGRAM;
}

/* Writes @old with @library in it, or without. */
static void
write_preload (char *at, const char *old, const char *library, bool with)
{
  const char *ours = strstr (old, library), *after;

  at = stpcpy (at, PRELOAD);
  if (with && ours == NULL)
    at = stpcpy (stpcpy (at, library), old[0] != '\0' ? ":" : "");
  if (!with && ours != NULL)
    {
      after = ours + strlen (library);
      at = mempcpy (at, old, ours - old);
      old = after + strspn (after, ": ");
    }
  stpcpy (at, old);
}

static bool
is_about_us (const char *entry)
{
  return gb_startup_match (entry, PRELOAD) != NULL || gb_startup_match (entry, CAPTURE) != NULL
         || gb_startup_match (entry, RECORDING) != NULL;
}

static GB_SLOW void
run_with_changes (GbHookedCall *call, uintptr_t *environment, const Given *given, bool with)
{
  const char *library = gb_modules_get_own_path (), *old = given->preload ?: "";
  const char **entries = alloca ((given->n + 4) * sizeof *entries);
  char *preload = alloca (sizeof PRELOAD + strlen (library) + 1 + strlen (old));
  char *capture = alloca (sizeof CAPTURE + strlen (gb_link.path));
  char recording[sizeof RECORDING + LONGEST_INVITATION];
  size_t n = 0;

  for (size_t i = 0; i < given->n; i++)
    if (!is_about_us (given->entries[i]))
      entries[n++] = given->entries[i];
  write_preload (preload, old, library, with);
  stpcpy (stpcpy (capture, CAPTURE), gb_link.path);
  gb_link_write_invitation (stpcpy (recording, RECORDING), given->lent);
  if (preload[sizeof PRELOAD - 1] != '\0')
    entries[n++] = preload;
  if (with)
    {
      entries[n++] = capture;
      entries[n++] = recording;
    }
  entries[n] = NULL;
  *environment = (uintptr_t) entries;
  gb_call_original (call, 0);
  *environment = (uintptr_t) given->entries;
}

static bool
needs_changes (const Given *given, GbObstacle obstacle)
{
  char invitation[LONGEST_INVITATION];

  if (names_another_recording (given))
    return false;
  gb_link_write_invitation (invitation, given->lent);
  return keeps_library_out (obstacle) || given->capture == NULL || given->recording == NULL
         || strcmp (given->recording, invitation) != 0 || given->preload == NULL
         || strstr (given->preload, gb_modules_get_own_path ()) == NULL;
}

/* If no process then begins under this pid, the importer knows what went unrecorded. */
static void
log_attempt (const char *path, GbObstacle obstacle)
{
  long pid = gb_syscall (SYS_getpid, 0);

  /* Do not begin a process here: a child of vfork() would do so in its parent's memory. */
  if (gb_process_life.wanted == NULL || gb_wanted () == 0)
    return;
  gb_log_text (GB_OP_EXEC, pid > 0 ? pid : gb_link.inner_pid, obstacle, path);
  if (path != NULL && gb_process_is_borrowed ())
    gb_members_expect (pid);
}

bool
gb_exec_handle (GbHookedCall *call, int at, const char *path, uintptr_t *environment)
{
  GbObstacle obstacle;
  char by_number[32];
  bool changes;
  Given given;

  if (path == NULL || gb_load (&gb_link.control->wanted) == 0)
    return false;
  if (path[0] == '\0')
    {
      gb_put_number (stpcpy (by_number, "/proc/self/fd/"), (unsigned) at, 10);
      path = by_number;
    }
  else if (gb_syscall (SYS_faccessat, at, (long) path, F_OK) == -ENOENT)
    return false;

  given = read_given ((const char *const *) *environment);
  obstacle = find_obstacle (at, path, &given);
  if (only_asks_loader (&given, obstacle, path, (const char *const *) environment[-1]))
    obstacle = GB_OBSTACLE_NO_PROGRAM;
  changes = needs_changes (&given, obstacle);
  if (changes && (given.n > MOST_VARIABLES || strlen (given.preload ?: "") > LONGEST_PRELOAD))
    {
      changes = false;
      obstacle = obstacle ?: GB_OBSTACLE_ENVIRONMENT;
    }
  if (given.lent >= 0 && obstacle != GB_OBSTACLE_NONE)
    {
      gb_syscall (SYS_close, given.lent);
      given.lent = -1;
    }
  log_attempt (path, obstacle);
  if (changes)
    run_with_changes (call, environment, &given, !keeps_library_out (obstacle));
  else
    gb_call_original (call, 0);
  log_attempt (NULL, GB_OBSTACLE_NONE);
  if (given.lent >= 0)
    gb_syscall (SYS_close, given.lent);
  return true;
}
