/* gb-freeze.c: holds a process's threads still, by ptrace. */
#include "record/scan/gb-freeze.h"

#include "record/snapshot/gb-proc.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#define RED_ZONE 128
#define RESTART_UNLESS_HANDLED 514 /* the kernel's ERESTARTNOHAND */
#define LAST_WORDS (200 * G_TIME_SPAN_MILLISECOND)
#define PATIENCE (10 * G_TIME_SPAN_SECOND)

typedef enum
{
  TASK_SEIZED,
  TASK_STOPPED,
  TASK_GONE,
} TaskState;

typedef struct
{
  guint32 tid;
  TaskState state;
  int signal_number; /* one that it was about to get */
} Task;

struct GbFreeze
{
  guint32 pid;
  GArray *threads;
  GArray *tasks;     /* those that are traced */
  GHashTable *known; /* tids */
};

static gboolean
transfer (enum __ptrace_request request, guint32 tid, int set, void *data, gsize size)
{
  return ptrace (request, tid, GINT_TO_POINTER (set), &(struct iovec){ data, size }) == 0;
}

#ifdef __x86_64__

static gboolean
read_registers (guint32 tid, GbRegisters *out)
{
  struct user_regs_struct general;
  struct user_fpregs_struct vectors;
  const gsize size = offsetof (struct user_regs_struct, orig_rax);

  if (!transfer (PTRACE_GETREGSET, tid, NT_PRSTATUS, &general, sizeof general))
    return FALSE;
  *out = (GbRegisters){ general.rsp - RED_ZONE, general.fs_base };
  memcpy (out->values, &general, size);

  /* No function keeps a vector across a system call. */
  if ((gint64) general.orig_rax < 0
      && transfer (PTRACE_GETREGSET, tid, NT_PRFPREG, &vectors, sizeof vectors))
    memcpy (out->values + size / 8, vectors.xmm_space, sizeof vectors.xmm_space);
  return TRUE;
}

static gboolean
has_time_limit (const struct user_regs_struct *call)
{
  switch (call->orig_rax)
    {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      return (int) call->r10 >= 0;
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
      return call->r10 != 0;
    case SYS_rt_sigtimedwait:
      return call->rdx != 0;
    default:
      return call->orig_rax != SYS_semop;
    }
}

static void
hide_interruption (guint32 tid, gboolean is_ending)
{
  struct user_regs_struct call;

  if (!transfer (PTRACE_GETREGSET, tid, NT_PRSTATUS, &call, sizeof call)
      || (gint64) call.orig_rax < 0 || (gint64) call.rax != -EINTR || call.orig_rax == SYS_close
      || (!is_ending && has_time_limit (&call)))
    return;
  call.rax = -RESTART_UNLESS_HANDLED;
  transfer (PTRACE_SETREGSET, tid, NT_PRSTATUS, &call, sizeof call);
}

#else

static gboolean
read_registers (guint32 tid, GbRegisters *out)
{
  struct user_regs_struct general;

  if (!transfer (PTRACE_GETREGSET, tid, NT_PRSTATUS, &general, sizeof general))
    return FALSE;
  *out = (GbRegisters){ general.sp };
  memcpy (out->values, general.regs, sizeof general.regs);
  return transfer (PTRACE_GETREGSET, tid, NT_ARM_TLS, &out->thread_pointer, 8);
}

/* The call's first argument is gone by now, so it cannot be made again. */
static void
hide_interruption (guint32 tid, gboolean is_ending)
{
}

#endif

static char *
read_status (const GbFreeze *self, guint32 tid)
{
  return gb_proc_read ("/proc/%u/task/%u/status", self->pid, tid);
}

static gboolean
is_dead (const GbFreeze *self, guint32 tid)
{
  g_autofree char *status = read_status (self, tid);

  return status == NULL || strstr (status, "\nState:\tZ") || strstr (status, "\nState:\tX");
}

/* The tid that the thread itself sees, which is the last on that line. */
static guint32
get_inner_tid (const GbFreeze *self, guint32 tid)
{
  g_autofree char *status = read_status (self, tid);
  const char *line = status != NULL ? strstr (status, "\nNSpid:") : NULL;
  const char *end = line != NULL ? strchr (line + 1, '\n') : NULL;

  return end != NULL ? strtoul ((char *) memrchr (line, '\t', end - line), NULL, 10) : tid;
}

static GArray *
list_tids (const GbFreeze *self)
{
  g_autofree char *folder = g_strdup_printf ("/proc/%u/task", self->pid);

  return gb_proc_list_ids (folder);
}

static gboolean
add_waiting (GbFreeze *self, const GbFrozenThread *waiting)
{
  g_autoptr (GArray) tids = list_tids (self);

  for (guint i = 0; i < tids->len; i++)
    {
      GbFrozenThread thread = { g_array_index (tids, guint32, i), waiting->registers };

      if (tids->len == 1 || get_inner_tid (self, thread.tid) == waiting->tid)
        {
          g_array_append_val (self->threads, thread);
          return g_hash_table_add (self->known, GUINT_TO_POINTER (thread.tid));
        }
    }
  return FALSE;
}

static gboolean
seize (GbFreeze *self, guint32 tid, GError **error)
{
  int failure = ptrace (PTRACE_SEIZE, tid, NULL, NULL) == 0 ? 0 : errno;

  if (failure != 0)
    return is_dead (self, tid)
           || gb_fail (error, GB_ERROR_FAILED,
                       _ ("Its threads cannot be stopped, as under a debugger: %s"),
                       g_strerror (failure));
  ptrace (PTRACE_INTERRUPT, tid, NULL, NULL);
  g_array_append_vals (self->tasks, &(Task){ tid }, 1);
  return TRUE;
}

static gboolean
seize_new_threads (GbFreeze *self, GError **error)
{
  g_autoptr (GArray) tids = list_tids (self);

  for (guint i = 0; i < tids->len; i++)
    if (g_hash_table_add (self->known, GUINT_TO_POINTER (g_array_index (tids, guint32, i)))
        && !seize (self, g_array_index (tids, guint32, i), error))
      return FALSE;
  return TRUE;
}

/* The end of a whole process is left for its parent to collect, who may be another of our threads.
 */
static void
note_death (const GbFreeze *self, Task *task)
{
  if (!is_dead (self, task->tid))
    return;
  task->state = TASK_GONE;
  if (task->tid != self->pid)
    waitpid (task->tid, NULL, WNOHANG | __WALL);
}

/* This does not wait for word of the stop, which the launcher's loop could get first. */
static void
look_at (const GbFreeze *self, Task *task)
{
  siginfo_t cause;

  if (ptrace (PTRACE_GETSIGINFO, task->tid, NULL, &cause) != 0)
    {
      note_death (self, task);
      return;
    }
  task->state = TASK_STOPPED;
  task->signal_number = cause.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : cause.si_signo;
}

static gboolean
await_stops (GbFreeze *self, guint first, GCancellable *cancellable, GError **error)
{
  gint64 began = g_get_monotonic_time ();

  for (guint i = first; i < self->tasks->len; i++)
    {
      Task *task = &g_array_index (self->tasks, Task, i);
      GbFrozenThread thread = { task->tid };

      for (look_at (self, task); task->state == TASK_SEIZED; look_at (self, task))
        {
          gint64 waited = g_get_monotonic_time () - began;

          if (g_cancellable_set_error_if_cancelled (cancellable, error))
            return FALSE;
          if (waited > PATIENCE)
            return gb_fail (error, GB_ERROR_FAILED, _ ("One of its threads does not stop"));
          g_usleep (MIN (waited / 4 + 10, 10000));
        }
      if (task->state == TASK_STOPPED && read_registers (task->tid, &thread.registers))
        g_array_append_val (self->threads, thread);
    }
  return TRUE;
}

static gboolean
has_threads (const GbFreeze *self, GError **error)
{
  return self->threads->len > 0 || gb_fail (error, GB_ERROR_TRUNCATED, _ ("It has ended"));
}

/* A thread that was still running may have started another. */
static gboolean
stop_all (GbFreeze *self, GCancellable *cancellable, GError **error)
{
  for (guint before = G_MAXUINT; before != self->tasks->len;)
    {
      gboolean seized;

      before = self->tasks->len;
      seized = seize_new_threads (self, error);
      if (!await_stops (self, before, cancellable, seized ? error : NULL) || !seized)
        return FALSE;
    }
  return has_threads (self, error);
}

static GbFreeze *
create (guint32 pid)
{
  GbFreeze *self = g_new (GbFreeze, 1);

  *self = (GbFreeze){ pid, g_array_new (FALSE, FALSE, sizeof (GbFrozenThread)),
                      g_array_new (FALSE, FALSE, sizeof (Task)), g_hash_table_new (NULL, NULL) };
  return self;
}

GbFreeze *
gb_freeze_new_for_thread (guint32 pid, guint32 tid, GCancellable *cancellable, GError **error)
{
  GbFreeze *self = create (pid);

  if (seize (self, tid, error) && await_stops (self, 0, cancellable, error)
      && has_threads (self, error))
    return self;
  gb_freeze_end (self, TRUE);
  return NULL;
}

GbFreeze *
gb_freeze_new (guint32 pid, const GbFrozenThread *waiting, GCancellable *cancellable,
               GError **error)
{
  GbFreeze *self = create (pid);

  if (waiting != NULL && !add_waiting (self, waiting))
    gb_fail (error, GB_ERROR_TRUNCATED, _ ("It ended during the scan"));
  else if (stop_all (self, cancellable, error))
    return self;
  gb_freeze_end (self, waiting != NULL);
  return NULL;
}

void
gb_freeze_await_end (GbFreeze *self)
{
  gint64 deadline = g_get_monotonic_time () + LAST_WORDS;

  for (guint i = 0; i < self->tasks->len; i++)
    {
      Task *task = &g_array_index (self->tasks, Task, i);

      for (note_death (self, task); task->state != TASK_GONE && g_get_monotonic_time () < deadline;
           note_death (self, task))
        g_usleep (100);
    }
}

/* One that has not stopped, or has been killed, is let go when the tracing thread ends. */
void
gb_freeze_end (GbFreeze *self, gboolean is_ending)
{
  for (guint i = 0; i < self->tasks->len; i++)
    {
      const Task *task = &g_array_index (self->tasks, Task, i);

      if (task->state != TASK_STOPPED)
        continue;
      if (task->signal_number == 0)
        hide_interruption (task->tid, is_ending);
      ptrace (PTRACE_DETACH, task->tid, NULL, GINT_TO_POINTER (task->signal_number));
    }
  g_array_unref (self->threads);
  g_array_unref (self->tasks);
  g_hash_table_unref (self->known);
  g_free (self);
}

void
gb_freeze_hide (GbFreeze *self)
{
  for (guint i = 0; i < self->tasks->len; i++)
    {
      const Task *task = &g_array_index (self->tasks, Task, i);

      if (task->state == TASK_STOPPED && task->signal_number == 0)
        hide_interruption (task->tid, TRUE);
    }
}

const GArray *
gb_freeze_get_threads (const GbFreeze *self)
{
  return self->threads;
}
