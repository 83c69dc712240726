/* gb-drain.c: the launcher's side of a capture.
 *
 * The program can overwrite anything that it shares with us, so no shared number is used as an
 * index or a length unchecked.
 */
#include "record/gb-drain.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FEWEST_FREE 16

struct GbDrain
{
  int fd; /* the file's */
  GbCaptureFile *file;
  GbControl *control;
  GPtrArray *extents; /* mapped */
  gboolean use_tsc;
  guint64 n_packed_events;
  guint64 resident[GB_MAX_MEMBERS]; /* as last logged */
};

static gboolean
read_small_file (const char *path, char *buffer, gsize size)
{
  int fd = open (path, O_RDONLY | O_CLOEXEC);
  gssize length = fd >= 0 ? read (fd, buffer, size - 1) : -1;

  if (fd >= 0)
    close (fd);
  buffer[MAX (length, 0)] = '\0';
  return length > 0;
}

/* The kernel keeps time by the counter only if it is steady, and the same on every core. */
static gboolean
can_use_tsc (void)
{
#ifdef __x86_64__
  char name[16];

  read_small_file ("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
                   sizeof name);
  return strcmp (name, "tsc\n") == 0;
#else
  return FALSE;
#endif
}

static int
add_extent (GbDrain *self)
{
  guint n = self->extents->len;
  guint64 offset;
  void *start;

  if (n == GB_MAX_EXTENTS)
    return ENOBUFS;
  if ((offset = gb_capture_file_add_extent (self->file)) == 0)
    return gb_capture_file_get_failure (self->file);
  start = mmap (NULL, GB_EXTENT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, offset);
  if (start == MAP_FAILED)
    return errno;
  madvise (start, GB_EXTENT_SIZE, MADV_RANDOM);
  g_ptr_array_add (self->extents, start);
  self->control->extents[n] = offset;
  gb_store (&self->control->n_extents, n + 1);
  return 0;
}

/* 0 if /proc does not number processes as we do: a live one could then be taken for dead. */
static guint64
find_pid_namespace (void)
{
  g_autofree char *link = g_file_read_link ("/proc/self", NULL);
  struct stat status;

  return link != NULL && g_ascii_strtoll (link, NULL, 10) == getpid ()
                 && stat ("/proc/self/ns/pid", &status) == 0
             ? status.st_ino
             : 0;
}

static int
share (GbDrain *self, guint32 flags)
{
  GbControl *control =
      mmap (NULL, GB_CONTROL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, 0);
  pthread_mutexattr_t attributes;

  if (control == MAP_FAILED)
    return errno;
  madvise (control, GB_CONTROL_SIZE, MADV_RANDOM);
  self->control = control;
  self->use_tsc = (flags & GB_CAPTURE_TSC) && can_use_tsc ();
  control->header.flags = self->use_tsc ? flags : flags & ~GB_CAPTURE_TSC;
  control->layout = GB_CONTROL_LAYOUT;
  control->pid_namespace = find_pid_namespace ();
  pthread_mutexattr_init (&attributes);
  pthread_mutexattr_setpshared (&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust (&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init (&control->launcher, &attributes);
  pthread_mutexattr_destroy (&attributes);
  gb_drain_log_clock (self);
  return add_extent (self);
}

GbDrain *
gb_drain_new (int fd, const char *path, guint32 flags, GError **error)
{
  g_autoptr (GbDrain) self = g_new0 (GbDrain, 1);
  int code;

  self->extents = g_ptr_array_new ();
  self->fd = fcntl (fd, F_DUPFD_CLOEXEC, 3);
  code = errno;
  if (self->fd >= 0)
    {
      self->file = gb_capture_file_new_for_fd (self->fd, path, GB_CONTROL_SIZE, error);
      if (self->file != NULL && (code = share (self, flags)) == 0)
        return g_steal_pointer (&self);
      if (self->file == NULL)
        return NULL;
    }
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), _ ("Cannot write %s: %s"), path,
               g_strerror (code));
  return NULL;
}

void
gb_drain_free (GbDrain *self)
{
  if (self == NULL)
    return;
  for (guint i = 0; i < self->extents->len; i++)
    munmap (self->extents->pdata[i], GB_EXTENT_SIZE);
  if (self->control != NULL)
    munmap (self->control, GB_CONTROL_SIZE);
  g_ptr_array_unref (self->extents);
  gb_capture_file_free (self->file);
  g_free (self);
}

GbCaptureFile *
gb_drain_get_file (GbDrain *self)
{
  return self->file;
}

GbControl *
gb_drain_get_control (GbDrain *self)
{
  return self->control;
}

void
gb_drain_wake (guint32 *word)
{
  syscall (SYS_futex, word, FUTEX_WAKE, G_MAXINT);
}

void
gb_drain_sleep (GbDrain *self, guint32 bell, guint64 nanoseconds)
{
  struct timespec timeout = { nanoseconds / 1000000000, nanoseconds % 1000000000 };

  syscall (SYS_futex, &self->control->bell, FUTEX_WAIT, bell, &timeout);
}

void
gb_drain_log_clock (GbDrain *self)
{
#ifdef __x86_64__
  GbClockReading reading = { 0 };
  guint64 narrowest = G_MAXUINT64;

  /* Keep the reading that was interrupted least. */
  for (int i = 0; i < 4 && self->use_tsc; i++)
    {
      guint64 before = gb_tsc_stamp ();
      guint64 time = gb_monotonic_time ();
      guint64 width = gb_tsc_stamp () - before;

      if (width < narrowest)
        reading = (GbClockReading){ before + width / 2, time };
      narrowest = MIN (narrowest, width);
    }
  if (self->use_tsc)
    gb_capture_file_add_clock (self->file, &reading);
#endif
}

static GbBufferHeader *
get_buffer (guint32 *states, guint index)
{
  return (GbBufferHeader *) ((guint8 *) states + (gsize) index * GB_BUFFER_SIZE);
}

/* The copy is written before the buffer is emptied, so a kill leaves one or both. */
static gboolean
empty_buffer (GbDrain *self, guint32 *states, guint index)
{
  GbBufferHeader *buffer = get_buffer (states, index);
  GbBufferHeader header = *buffer;

  header.length = MIN (header.length, GB_BUFFER_SIZE - sizeof header);
  if (header.length > 0
      && !gb_capture_file_add_buffer (self->file, &header, (const guint8 *) (buffer + 1)))
    return FALSE;
  self->n_packed_events += header.count;
  buffer->length = buffer->count = 0;
  gb_store (&states[index], 0);
  return TRUE;
}

/* Empties the full buffers, and all those of process @gone.  Returns how many are free. */
static guint
sweep (GbDrain *self, guint32 gone)
{
  guint n_free = 0;

  for (guint extent = 0; extent < self->extents->len; extent++)
    for (guint i = 1; i < GB_EXTENT_BUFFERS; i++)
      {
        guint32 *states = self->extents->pdata[extent];
        guint32 state = gb_load (&states[i]);

        n_free +=
            state == 0
            || (((state & GB_BUFFER_FULL) || state >> 1 == gone) && empty_buffer (self, states, i));
      }
  return n_free;
}

void
gb_drain_serve (GbDrain *self)
{
  int failure = sweep (self, 0) < FEWEST_FREE ? add_extent (self) : 0;

  if (failure != 0 || (failure = gb_capture_file_get_failure (self->file)) != 0)
    gb_control_end (self->control, GB_CAPTURE_WRITE_FAILED, failure);
  gb_add (&self->control->freed, 1);
  gb_drain_wake (&self->control->freed);
}

guint64
gb_drain_count_events (GbDrain *self)
{
  guint64 count = self->n_packed_events;

  for (guint extent = 0; extent < self->extents->len; extent++)
    for (guint i = 1; i < GB_EXTENT_BUFFERS; i++)
      {
        guint32 *states = self->extents->pdata[extent];

        if (gb_load (&states[i]) != 0)
          count += gb_load (&get_buffer (states, i)->count);
      }
  return count;
}

/* FALSE only if the process can write no more.  *@resident is 0 if it cannot be told. */
static gboolean
look_at (GPid pid, guint64 *resident)
{
  char path[48], text[4096];
  const char *field;

  g_snprintf (path, sizeof path, "/proc/%d/statm", pid);
  field = read_small_file (path, text, sizeof text) ? strchr (text, ' ') : NULL;
  *resident = field != NULL ? g_ascii_strtoull (field, NULL, 10) * getpagesize () : 0;
  if (*resident > 0)
    return TRUE;

  /* The first thread may have left the others running. */
  g_snprintf (path, sizeof path, "/proc/%d/status", pid);
  if (read_small_file (path, text, sizeof text))
    return strstr (text, "\nThreads:\t1\n") == NULL || strstr (text, "\nVmSize:") != NULL;
  return kill (pid, 0) == 0 || errno != ESRCH;
}

static void
log_process (GbDrain *self, GbSideKind kind, guint64 time, guint32 process, guint64 value)
{
  GbSideProcess record = { process, value };

  gb_capture_file_add_side (self->file, kind, time, &record, sizeof record);
}

static void
retire (GbDrain *self, guint index)
{
  GbMember *member = &self->control->members[index];

  log_process (self, GB_SIDE_EXIT, gb_capture_now (), member->process, 0);
  sweep (self, member->process);
  self->resident[index] = 0;
  member->pid = member->asking = 0;
  member->own_resident = 0;
  gb_store (&member->process, 0);
}

/* Of two members with one pid, the earlier has called exec, or died and had its pid reused. */
static void
retire_replaced (GbDrain *self, guint n)
{
  GbMember *members = self->control->members;

  for (guint i = 0; i < n; i++)
    for (guint j = 0; j < n && gb_load (&members[i].pid) != 0; j++)
      if (gb_load (&members[j].pid) == members[i].pid && members[j].process > members[i].process)
        retire (self, i);
}

guint64
gb_drain_watch (GbDrain *self, gboolean sample, GArray *pids)
{
  guint n = gb_load (&self->control->n_members);
  guint64 total = 0;

  n = MIN (n, GB_MAX_MEMBERS);
  retire_replaced (self, n);
  g_array_set_size (pids, 0);
  for (guint i = 0; i < n; i++)
    {
      GbMember *member = &self->control->members[i];
      GPid pid = gb_load (&member->pid);
      guint64 own = gb_load (&member->own_resident);
      guint64 time = gb_capture_now ();
      guint64 resident;

      if (pid <= 0)
        continue;
      if (!look_at (pid, &resident))
        {
          retire (self, i);
          continue;
        }
      g_array_append_val (pids, pid);
      if (resident <= own)
        continue;
      total += resident -= own;
      if (sample && resident != self->resident[i])
        log_process (self, GB_SIDE_RESIDENT_SIZE, time, member->process, resident);
      self->resident[i] = sample ? resident : 0;
    }
  return total;
}
