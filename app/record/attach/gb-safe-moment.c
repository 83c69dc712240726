/* gb-safe-moment.c: stops one thread at a time, and looks at its stack.
 *
 * A thread is safe if it is waiting for the world outside, or running the program's own code, and
 * is neither in a signal handler nor called by the loader or an allocator.
 */
#include "record/attach/gb-safe-moment.h"

#include "base/gb-path.h"
#include "capture/gb-obstacle.h"
#include "record/plan/gb-module-file.h"
#include "record/snapshot/gb-proc.h"

#include <elfutils/libdwfl.h>
#include <linux/futex.h>

#define PATIENCE (5 * G_TIME_SPAN_SECOND)
#define START_FRAMES 3 /* glibc's, at the root of every stack */
#define MOST_FRAMES 1000

typedef struct
{
  GbHost *host;
  Dwfl *unwinder;
  GArray *mappings;
  GHashTable *allocators; /* the Dwfl_Modules that export malloc(), other than glibc */
} Search;

typedef struct
{
  Search *search;
  gboolean is_waiting;
  gboolean is_unsafe;
  guint n_frames;
  guint first_of_glibc; /* G_MAXUINT if none */
} Walk;

static int
find_file (Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start, char **path,
           Elf **elf)
{
  Search *self = *data;
  const GbFunctionSymbol *allocator;
  GbModuleFile file;
  int fd;

  if (name[0] != '/' || !gb_module_file_open (&file, self->host->pid, name, start, NULL, 0))
    return -1;
  allocator = gb_plan_file_find_function (file.file, "malloc");
  if (allocator != NULL && allocator->is_exported
      && !g_str_equal (gb_base_name (name), "libc.so.6"))
    g_hash_table_add (self->allocators, module);
  fd = g_steal_fd (&file.fd);
  gb_module_file_close (&file);
  return fd;
}

static int
find_no_debug_file (Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                    const char *path, const char *link, GElf_Word sum, char **found)
{
  return -1;
}

static int
introduce_module (Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start, void *self)
{
  *data = self;
  return DWARF_CB_OK;
}

static gboolean
may_belong_to_allocator (const char *function)
{
  static const char *const signs[] = { "alloc", "free", "arena", "tcache", "extent",   "je_",
                                       "mi_",   "tc_",  "_Zn",   "_Zd",    "sanitizer" };

  for (guint i = 0; function != NULL && i < G_N_ELEMENTS (signs); i++)
    if (strstr (function, signs[i]) != NULL)
      return TRUE;
  return function == NULL;
}

static int
look_at_frame (Dwfl_Frame *frame, void *data)
{
  Walk *self = data;
  const GbMapping *mapping;
  Dwfl_Module *module;
  bool is_interrupted;
  Dwarf_Addr ip;

  if (!dwfl_frame_pc (frame, &ip, &is_interrupted))
    return DWARF_CB_ABORT;
  ip -= !is_interrupted;
  mapping = gb_mappings_find (self->search->mappings, ip);
  module = dwfl_addrmodule (self->search->unwinder, ip);
  self->is_unsafe =
      (is_interrupted && self->n_frames > 0)
      || (mapping != NULL && gb_path_names_glibc_loader (mapping->name))
      || (!self->is_waiting && g_hash_table_contains (self->search->allocators, module)
          && may_belong_to_allocator (dwfl_module_addrname (module, ip)))
      || (!self->is_waiting && mapping != NULL && strstr (mapping->name, "libgoldbar"));
  if (mapping != NULL && g_str_equal (gb_base_name (mapping->name), "libc.so.6"))
    self->first_of_glibc = MIN (self->first_of_glibc, self->n_frames);
  return self->is_unsafe || ++self->n_frames == MOST_FRAMES ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* @call is a line of /proc/PID/syscall. */
static gboolean
waits_for_outside (const char *call)
{
  static const long numbers[] = {
    SYS_read,       SYS_readv,           SYS_recvfrom,        SYS_recvmsg,        SYS_accept,
    SYS_accept4,    SYS_ppoll,           SYS_pselect6,        SYS_epoll_pwait,    SYS_epoll_pwait2,
    SYS_nanosleep,  SYS_clock_nanosleep, SYS_wait4,           SYS_waitid,         SYS_rt_sigsuspend,
    SYS_msgrcv,     SYS_rt_sigtimedwait, SYS_semop,           SYS_io_uring_enter, SYS_io_getevents,
    SYS_semtimedop, SYS_recvmmsg,        SYS_restart_syscall,
#ifdef __x86_64__
    SYS_poll,       SYS_select,          SYS_epoll_wait,      SYS_pause,
#endif
  };
  char *rest;
  long number = g_ascii_strtoll (call, &rest, 10);

  /* Conditions and semaphores wait in this way, and locks do not. */
  if (number == SYS_futex && g_ascii_strtoull (rest, &rest, 16) != 0)
    return (g_ascii_strtoull (rest, NULL, 16) & FUTEX_CMD_MASK & 0xff) == FUTEX_WAIT_BITSET;
  for (guint i = 0; rest != call && i < G_N_ELEMENTS (numbers); i++)
    if (numbers[i] == number)
      return TRUE;
  return FALSE;
}

static char *
read_call (Search *self, GPid tid)
{
  return gb_proc_read ("/proc/%d/task/%d/syscall", self->host->pid, tid) ?: g_strdup ("");
}

static gboolean
is_safe (Search *self, GPid tid)
{
  g_autofree char *call = read_call (self, tid);
  Walk walk = { self, waits_for_outside (call) && gb_thread_was_blocked (tid),
                .first_of_glibc = G_MAXUINT };
  gboolean is_whole = dwfl_getthread_frames (self->unwinder, tid, look_at_frame, &walk) == 0;

  return !walk.is_unsafe && walk.n_frames > 0
         && (walk.is_waiting
             || (walk.first_of_glibc > 0
                 && (is_whole ? walk.first_of_glibc + START_FRAMES >= walk.n_frames
                              : walk.first_of_glibc == G_MAXUINT)));
}

static gboolean
try_thread (Search *self, GPid tid, GbSafeMoment *moment, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) local = NULL;

  moment->tid = tid;
  moment->freeze = gb_freeze_new_for_thread (self->host->pid, tid, cancellable, &local);
  if (moment->freeze != NULL)
    gb_freeze_hide (moment->freeze);
  if (moment->freeze != NULL && is_safe (self, tid))
    moment->thread = gb_borrowed_thread_new (self->host, self->mappings, tid);
  if (moment->thread == NULL)
    gb_safe_moment_end (moment);
  if (local == NULL || g_error_matches (local, GB_ERROR, GB_ERROR_TRUNCATED))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&local));
  return FALSE;
}

/* Idle threads are tried first, and the main one last of those, since they will be missed least. */
static gboolean
try_threads (Search *self, GbSafeMoment *moment, GCancellable *cancellable, GError **error)
{
  g_autofree char *folder = g_strdup_printf ("/proc/%d/task", self->host->pid);
  g_autoptr (GArray) tids = gb_proc_list_ids (folder);

  if (tids->len == 0)
    return gb_fail (error, GB_ERROR_FAILED, _ ("it has ended"));
  for (guint i = 2 * tids->len; i-- > 0 && moment->thread == NULL;)
    {
      GPid tid = g_array_index (tids, guint32, i % tids->len);
      g_autofree char *call = read_call (self, tid);

      if ((i >= tids->len ? waits_for_outside (call) : g_str_has_prefix (call, "running"))
          && !try_thread (self, tid, moment, cancellable, error))
        return FALSE;
    }
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

static gboolean
search (Search *self, GbSafeMoment *moment, GCancellable *cancellable, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + PATIENCE;
  GPid pid = self->host->pid;

  if (dwfl_linux_proc_report (self->unwinder, pid) != 0
      || dwfl_report_end (self->unwinder, NULL, NULL) != 0
      || dwfl_getmodules (self->unwinder, introduce_module, self, 0) != 0
      || dwfl_linux_proc_attach (self->unwinder, pid, TRUE) != 0)
    return gb_fail (error, GB_ERROR_FAILED, _ ("its stacks cannot be read"));
  while (try_threads (self, moment, cancellable, error))
    {
      if (moment->thread != NULL)
        return TRUE;
      if (g_get_monotonic_time () > deadline)
        return gb_fail (error, GB_ERROR_FAILED,
                        _ ("no thread was ever idle or in the program's own code, so there was no "
                           "safe moment to load the recorder. Nothing was changed"));
      g_usleep (1000);
    }
  gb_safe_moment_end (moment);
  return FALSE;
}

gboolean
gb_safe_moment_await (GbSafeMoment *self, GbHost *host, GCancellable *cancellable, GError **error)
{
  static const Dwfl_Callbacks callbacks = { find_file, find_no_debug_file };
  Search state = { host, dwfl_begin (&callbacks), gb_host_list_mappings (host),
                   g_hash_table_new (NULL, NULL) };
  gboolean found;

  *self = (GbSafeMoment){ 0 };
  found = search (&state, self, cancellable, error);
  dwfl_end (state.unwinder);
  g_array_unref (state.mappings);
  g_hash_table_unref (state.allocators);
  return found;
}

void
gb_safe_moment_end (GbSafeMoment *self)
{
  g_clear_pointer (&self->thread, gb_borrowed_thread_free);
  if (self->freeze != NULL)
    gb_freeze_end (g_steal_pointer (&self->freeze), TRUE);
}
