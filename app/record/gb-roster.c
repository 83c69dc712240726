/* gb-roster.c: keeps a seat for each entry of the shared table of members. */
#include "record/gb-roster.h"

#include "record/gb-exit-watch.h"
#include "record/gb-outer-pid.h"
#include "record/snapshot/gb-proc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#define FEWEST_FREE 16
#define MOST_WATCHED 256 /* each takes a descriptor; the others' ends are found by looking */

typedef struct
{
  GbMember *member;
  guint32 process; /* 0 if the seat is empty */
  GPid pid;
  int watch;
  guint32 serial;
  guint64 resident; /* as last logged */
} Seat;

struct GbRoster
{
  GbSharedFile *shared;
  GbDrain *drain;
  GbExitWatch *exits;
  GArray *seats;
  GHashTable *by_pid; /* to one more than the seat's index */
  guint n_watched;
  GbRosterFunc listener;
  gpointer user_data;
};

#define get_seat(self, index) (&g_array_index ((self)->seats, Seat, index))

static void
ring (gpointer drain)
{
  gb_drain_ring (drain);
}

GbRoster *
gb_roster_new (GbSharedFile *shared, GbDrain *drain)
{
  GbRoster *self = g_new (GbRoster, 1);

  *self = (GbRoster){ shared, drain, gb_exit_watch_new (ring, drain),
                      g_array_new (FALSE, FALSE, sizeof (Seat)), g_hash_table_new (NULL, NULL) };
  gb_shared_file_get_control (shared)->pid_namespace = gb_outer_pid_get_namespace ();
  return self;
}

void
gb_roster_free (GbRoster *self)
{
  if (self == NULL)
    return;
  gb_exit_watch_free (self->exits);
  for (guint i = 0; i < self->seats->len; i++)
    if (get_seat (self, i)->watch >= 0)
      close (get_seat (self, i)->watch);
  g_array_unref (self->seats);
  g_hash_table_unref (self->by_pid);
  g_free (self);
}

void
gb_roster_listen (GbRoster *self, GbRosterFunc func, gpointer user_data)
{
  self->listener = func;
  self->user_data = user_data;
}

static void
log_process (GbRoster *self, GbSideKind kind, guint64 time, guint32 process, guint64 value)
{
  GbSideProcess record = { process, value };

  gb_capture_file_add_side (gb_shared_file_get_capture (self->shared), kind, time, &record,
                            sizeof record);
}

static Seat *
find_seat (GbRoster *self, GPid pid)
{
  guint place = GPOINTER_TO_UINT (g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid)));

  return place != 0 ? get_seat (self, place - 1) : NULL;
}

static void
retire (GbRoster *self, Seat *seat, guint64 time)
{
  if (seat->process != GB_MEMBER_EXPECTED)
    {
      if (self->listener != NULL)
        self->listener (seat->process, seat->pid, NULL, self->user_data);
      log_process (self, GB_SIDE_EXIT, time, seat->process, 0);
      gb_drain_reclaim (self->drain, seat->process);
    }
  if (find_seat (self, seat->pid) == seat)
    g_hash_table_remove (self->by_pid, GINT_TO_POINTER (seat->pid));
  if (seat->watch >= 0)
    {
      close (seat->watch);
      self->n_watched--;
    }
  seat->member->pid = 0;
  seat->member->own_resident = 0;
  gb_store (&seat->member->process, 0);
  *seat = (Seat){ seat->member, .watch = -1, .serial = seat->serial + 1 };
}

/* Of two with one pid, the earlier has called exec, or died and had its pid reused. */
static gboolean
supersedes (const Seat *seat, const Seat *other)
{
  return seat->process != GB_MEMBER_EXPECTED
         && (other->process == GB_MEMBER_EXPECTED || seat->process > other->process);
}

static void
admit (GbRoster *self, guint index, GPid pid)
{
  Seat *seat = get_seat (self, index), *other = find_seat (self, pid);

  seat->process = gb_load (&seat->member->process) ?: GB_MEMBER_EXPECTED;
  seat->pid = pid;
  if (other != NULL)
    retire (self, supersedes (seat, other) ? other : seat, gb_capture_now ());
  if (seat->process == 0)
    return;
  g_hash_table_insert (self->by_pid, GINT_TO_POINTER (pid), GUINT_TO_POINTER (index + 1));
  if (self->listener != NULL && seat->process != GB_MEMBER_EXPECTED)
    self->listener (seat->process, pid, seat->member, self->user_data);
  if (self->n_watched == MOST_WATCHED)
    return;
  seat->watch = gb_exit_watch_add (self->exits, pid, (guint64) index << 32 | seat->serial);
  self->n_watched += seat->watch >= 0;
  if (seat->watch < 0 && errno == ESRCH)
    retire (self, seat, gb_capture_now ());
}

gboolean
gb_roster_update (GbRoster *self)
{
  GbExtentHead *extent;
  guint64 tag, time;
  guint n_free = 0;

  while ((extent = gb_shared_file_get_extent (self->shared, self->seats->len / GB_EXTENT_MEMBERS)))
    for (guint i = 0; i < GB_EXTENT_MEMBERS; i++)
      g_array_append_vals (self->seats, &(Seat){ &extent->members[i], .watch = -1 }, 1);
  while (gb_exit_watch_take (self->exits, &tag, &time))
    if (get_seat (self, tag >> 32)->serial == (guint32) tag)
      retire (self, get_seat (self, tag >> 32), time);
  for (guint i = 0; i < self->seats->len; i++)
    {
      Seat *seat = get_seat (self, i);
      GPid pid = seat->process == 0 ? (GPid) gb_load (&seat->member->pid) : 0;

      if (pid > 0)
        admit (self, i, pid);
      n_free += seat->process == 0 && gb_load (&seat->member->process) == 0;
    }
  return n_free < FEWEST_FREE;
}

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

static guint64
read_resident (GPid task)
{
  char path[48], text[256];
  const char *field;

  g_snprintf (path, sizeof path, "/proc/%d/statm", task);
  field = read_small_file (path, text, sizeof text) ? strchr (text, ' ') : NULL;
  return field != NULL ? g_ascii_strtoull (field, NULL, 10) * getpagesize () : 0;
}

/* FALSE only if the process can write no more.  *@resident is 0 if it cannot be told. */
static gboolean
look_at (GPid pid, guint64 *resident)
{
  g_autoptr (GArray) tids = NULL;
  char path[48], text[4096];

  if ((*resident = read_resident (pid)) > 0)
    return TRUE;

  /* The first thread may have left the others running. */
  g_snprintf (path, sizeof path, "/proc/%d/task", pid);
  tids = gb_proc_list_ids (path);
  for (guint i = 0; i < tids->len && *resident == 0; i++)
    *resident = read_resident (g_array_index (tids, guint32, i));
  g_snprintf (path, sizeof path, "/proc/%d/status", pid);
  if (read_small_file (path, text, sizeof text))
    return strstr (text, "\nThreads:\t1\n") == NULL || strstr (text, "\nVmSize:") != NULL;
  return kill (pid, 0) == 0 || errno != ESRCH;
}

guint64
gb_roster_watch (GbRoster *self, gboolean sample, GArray *pids)
{
  guint64 total = 0;

  gb_roster_update (self);
  g_array_set_size (pids, 0);
  for (Seat *seat = get_seat (self, 0); seat < get_seat (self, self->seats->len); seat++)
    {
      guint64 own, time, resident;

      if (seat->process == 0)
        continue;
      own = gb_load (&seat->member->own_resident);
      time = gb_capture_now ();
      if (!look_at (seat->pid, &resident))
        retire (self, seat, gb_capture_now ());
      if (seat->process == 0 || seat->process == GB_MEMBER_EXPECTED)
        continue;
      g_array_append_val (pids, seat->pid);
      if (resident <= own)
        continue;
      total += resident -= own;
      if (sample && resident != seat->resident)
        log_process (self, GB_SIDE_RESIDENT_SIZE, time, seat->process, resident);
      seat->resident = sample ? resident : 0;
    }
  return total;
}

GArray *
gb_roster_list_running (GbRoster *self)
{
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (Seat *seat = get_seat (self, 0); seat < get_seat (self, self->seats->len); seat++)
    if (seat->process != 0)
      g_array_append_vals (
          numbers, &(guint32){ seat->process != GB_MEMBER_EXPECTED ? seat->process : 0 }, 1);
  return numbers;
}

void
gb_roster_foreach (GbRoster *self, GbMemberFunc func, gpointer user_data)
{
  for (Seat *seat = get_seat (self, 0); seat < get_seat (self, self->seats->len); seat++)
    if (seat->process != 0 && seat->process != GB_MEMBER_EXPECTED)
      func (seat->process, seat->pid, user_data);
}

gboolean
gb_roster_has_pid (GbRoster *self, GPid pid)
{
  return find_seat (self, pid) != NULL;
}

void
gb_roster_answer_pid (GbRoster *self, GPid program, GbPetition *petition)
{
  g_autoptr (GArray) roots = g_array_new (FALSE, FALSE, sizeof (GPid));
  GPid hint = petition->parent;
  GbOuterPid found = { 0 };

  gb_roster_update (self);
  if (find_seat (self, hint) != NULL)
    g_array_append_val (roots, hint);
  g_array_append_val (roots, program);
  for (Seat *seat = get_seat (self, 0); seat < get_seat (self, self->seats->len); seat++)
    if (seat->process != 0)
      g_array_append_val (roots, seat->pid);
  if (gb_shared_file_get_control (self->shared)->pid_namespace != 0)
    found = gb_outer_pid_find (roots, petition->header.pid, petition->address,
                               petition->header.process);
  petition->header.pid = found.pid;
  petition->parent = found.parent;
  petition->address = found.pid_namespace;
}
