/* gb-exec.c: keeps the recorder in the programs that a process runs, whatever environment it gives
 * them, and out of those whose loader would complain.  This may run in a child of vfork(), on its
 * parent's memory and a small stack. */
#include "preload/hooks/gb-exec.h"

#include "capture/gb-obstacle.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"
#include "preload/hooks/gb-loan.h"
#include "preload/log/gb-modules.h"
#include "preload/log/gb-process.h"
#include "preload/stream/gb-members.h"

#include <alloca.h>
#include <errno.h>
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
  GbLoan loan; /* what goes with it */
} Given;

static Given
read_given (const char *const *entries)
{
  Given self = { entries, .loan = { -1, -1 } };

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

static GbObstacle
find_obstacle (int at, const char *path, Given *given)
{
  static const int needed[] = { SYS_newfstatat, SYS_faccessat, SYS_openat, SYS_mmap, SYS_close };
  long library, file;

  for (size_t i = 0; i < GB_COUNT (needed); i++)
    if (!gb_system_allows (needed[i]))
      return GB_OBSTACLE_SANDBOX;
  library = gb_loan_test_library ();
  file = gb_link_test_access ();
  if (library == 0 && file == 0)
    return gb_obstacle_find (gb_system_call, at, path);
  if (library == -EACCES || library == -EPERM || file == -EACCES || file == -EPERM)
    return GB_OBSTACLE_OTHER_USER;

  /* Only the library would close a descriptor, so none goes to a program that it cannot enter. */
  return !names_another_recording (given)
                 && gb_obstacle_find (gb_system_call, at, path) == GB_OBSTACLE_NONE
                 && gb_loan_take (&given->loan, file != 0, library != 0)
             ? GB_OBSTACLE_NONE
             : GB_OBSTACLE_OTHER_ROOT;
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

/* Writes @old with @library in it, or without.  Any @lent path comes first. */
static void
write_preload (char *at, const char *old, const char *library, bool with, const char *lent)
{
  const char *ours = strstr (old, library), *after;

  at = stpcpy (at, PRELOAD);
  if (lent[0] != '\0')
    at = stpcpy (stpcpy (at, lent), ":");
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
  char *preload =
      alloca (sizeof PRELOAD + strlen (library) + 1 + sizeof given->loan.path + strlen (old));
  char *capture = alloca (sizeof CAPTURE + strlen (gb_link.path));
  char recording[sizeof RECORDING + LONGEST_INVITATION];
  size_t n = 0;

  for (size_t i = 0; i < given->n; i++)
    if (!is_about_us (given->entries[i]))
      entries[n++] = given->entries[i];
  write_preload (preload, old, library, with && given->loan.library < 0, given->loan.path);
  stpcpy (stpcpy (capture, CAPTURE), gb_link.path);
  gb_link_write_invitation (stpcpy (recording, RECORDING), given->loan.file);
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
  gb_link_write_invitation (invitation, given->loan.file);
  return keeps_library_out (obstacle) || given->loan.library >= 0 || given->capture == NULL
         || given->recording == NULL || strcmp (given->recording, invitation) != 0
         || given->preload == NULL || strstr (given->preload, gb_modules_get_own_path ()) == NULL;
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
  if (obstacle != GB_OBSTACLE_NONE)
    gb_loan_close (&given.loan);
  /* A program that could not be entered anywhere is not the container's fault. */
  log_attempt (path, obstacle == GB_OBSTACLE_OTHER_ROOT
                         ? gb_obstacle_find (gb_system_call, at, path) ?: obstacle
                         : obstacle);
  if (changes)
    run_with_changes (call, environment, &given, !keeps_library_out (obstacle));
  else
    gb_call_original (call, 0);
  log_attempt (NULL, GB_OBSTACLE_NONE);
  gb_loan_close (&given.loan);
  return true;
}
