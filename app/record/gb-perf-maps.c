/* gb-perf-maps.c: follows each recorded process's perf map.
 *
 * Lines have no times.  A runtime writes one after the code that had the address is dead and just
 * before the new code runs, so each is given the earliest time at which it can have been written.
 */
#include "record/gb-perf-maps.h"

#include "base/gb-units.h"
#include "record/snapshot/gb-proc.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define READ_SIZE (1 << 20) /* also the longest line */
#define SIZE_LIMIT ((guint64) 256 << 20)
#define LOOKS_A_POLL 32 /* for maps that do not exist yet */
#define REFRESH_INTERVAL (GB_SECOND / 4)
#define OUR_TMP AT_FDCWD
#define NO_TMP (-1)

typedef struct
{
  guint32 number;
  GPid pid;
  guint32 inner_pid;
  GbLeftoverMap leftover;
  uid_t user;
  int tmp; /* the process's own, or one of the two above */
  guint64 refreshed;
  int fd;         /* of the map, or -1 */
  guint64 offset; /* of its first unread line */
  guint64 n_read;
  gboolean is_given_up;
  gboolean is_warned;
  GList link;
} Watch;

struct GbPerfMaps
{
  GbCaptureFile *file;
  GHashTable *watches; /* by number */
  GQueue waiting;      /* those without a map */
  GQueue open;
  guint64 polled;
  gboolean has_heard;
  char *buffer;
};

static void
watch_free (gpointer data)
{
  Watch *watch = data;

  if (watch->tmp >= 0)
    close (watch->tmp);
  if (watch->fd >= 0)
    close (watch->fd);
  g_free (watch);
}

GbPerfMaps *
gb_perf_maps_new (GbCaptureFile *file)
{
  GbPerfMaps *self = g_new (GbPerfMaps, 1);

  *self = (GbPerfMaps){ file, g_hash_table_new_full (NULL, NULL, NULL, watch_free),
                        .polled = gb_capture_now () };
  return self;
}

void
gb_perf_maps_free (GbPerfMaps *self)
{
  g_hash_table_unref (self->watches);
  g_free (self->buffer);
  g_free (self);
}

static guint64
get_time (const struct stat *file)
{
  return (guint64) file->st_mtim.tv_sec * GB_SECOND + file->st_mtim.tv_nsec;
}

/* A private /tmp is held open, so that it can be read after the process has gone.  What is known
 * stays if the process cannot be looked at. */
static void
refresh (Watch *watch)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/root", watch->pid);
  g_autofree char *status = gb_proc_read ("/proc/%d/status", watch->pid);
  const char *users = status != NULL ? strstr (status, "\nUid:") : NULL;
  struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
                          .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
  int root = open (path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  struct stat theirs, ours;
  char *end;

  watch->refreshed = gb_capture_now ();
  if (users != NULL)
    {
      /* The real one comes first, and the effective one owns new files. */
      g_ascii_strtoull (users + strlen ("\nUid:"), &end, 10);
      watch->user = g_ascii_strtoull (end, NULL, 10);
    }
  if (root < 0)
    return;
  if (watch->tmp >= 0)
    close (watch->tmp);
  if ((watch->tmp = (int) syscall (SYS_openat2, root, "tmp", &how, sizeof how)) < 0)
    watch->tmp = openat (root, "tmp", (int) how.flags | O_NOFOLLOW);
  close (root);
  if (watch->tmp >= 0 && fstat (watch->tmp, &theirs) == 0 && stat ("/tmp", &ours) == 0
      && theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino)
    {
      close (watch->tmp);
      watch->tmp = OUR_TMP;
    }
}

static gboolean
find_map (const Watch *watch, char path[32], struct stat *file)
{
  g_snprintf (path, 32, "%sperf-%u.map", watch->tmp == OUR_TMP ? "/tmp/" : "", watch->inner_pid);
  return watch->tmp != NO_TMP && fstatat (watch->tmp, path, file, AT_SYMLINK_NOFOLLOW) == 0
         && ((guint64) file->st_size != watch->leftover.size
             || get_time (file) != watch->leftover.time)
         && file->st_size > 0;
}

/* Python appends to a leftover, and Node replaces it. */
static guint64
measure_leftover (const Watch *watch, const struct stat *file)
{
  guchar tail[GB_LEFTOVER_TAIL];
  guint64 size = watch->leftover.size, length = MIN (size, sizeof tail);

  return size < (guint64) file->st_size
                 && gb_leftover_hash (tail,
                                      pread (watch->fd, tail, length, (off_t) (size - length)))
                        == watch->leftover.hash
             ? size
             : 0;
}

/* TRUE once it is open. */
static gboolean
open_map (GbPerfMaps *self, Watch *watch, gboolean is_alive)
{
  struct stat file;
  char path[32];

  if (is_alive && gb_capture_now () - watch->refreshed > REFRESH_INTERVAL)
    refresh (watch);
  if (!find_map (watch, path, &file))
    return FALSE;
  if (is_alive)
    refresh (watch);
  if (!find_map (watch, path, &file))
    return FALSE;
  if (S_ISREG (file.st_mode))
    watch->fd =
        openat (watch->tmp, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  if (watch->fd >= 0 && fstat (watch->fd, &file) == 0 && S_ISREG (file.st_mode)
      && file.st_uid == watch->user && file.st_nlink == 1)
    {
      watch->offset = measure_leftover (watch, &file);
      return TRUE;
    }

  if (watch->fd >= 0)
    close (watch->fd);
  watch->fd = -1;
  if (!watch->is_warned)
    gb_capture_file_warn (self->file,
                          _ ("/tmp/perf-%u.map was not read, because it is not a plain, readable "
                             "file of the process's own user"),
                          watch->inner_pid);
  watch->is_warned = TRUE;
  return FALSE;
}

/* A file's time is that of its last line. */
static guint64
date_lines (GbPerfMaps *self, const struct stat *file, gboolean is_one_last_line)
{
  gint64 now = (gint64) gb_capture_now ();
  gint64 written = (gint64) get_time (file) - g_get_real_time () * 1000 + now;

  return is_one_last_line ? (guint64) CLAMP (written, (gint64) self->polled, now) : self->polled;
}

/* Logs one block of lines.  FALSE if there was none. */
static gboolean
read_lines (GbPerfMaps *self, Watch *watch, gboolean is_last)
{
  guint64 number = watch->number;
  struct stat file;
  gssize got, length;
  char *text, *end;

  if (watch->is_given_up || fstat (watch->fd, &file) != 0
      || (guint64) file.st_size == watch->offset)
    return FALSE;
  if ((guint64) file.st_size < watch->offset)
    watch->offset = 0;
  self->buffer = self->buffer ?: g_malloc (sizeof number + READ_SIZE);
  text = (char *) memcpy (self->buffer, &number, sizeof number) + sizeof number;
  if ((got = pread (watch->fd, text, READ_SIZE, (off_t) watch->offset)) <= 0)
    return FALSE;
  end = memrchr (text, '\n', got) ?: memrchr (text, '\r', got);
  length = end != NULL ? end + 1 - text : is_last || got == READ_SIZE ? got : 0;
  if (length == 0)
    return FALSE;

  watch->offset += length;
  gb_capture_file_add_side (
      self->file, GB_SIDE_CODE,
      date_lines (self, &file,
                  watch->offset == (guint64) file.st_size && memchr (text, '\n', length) == end),
      self->buffer, sizeof number + length);
  if ((watch->is_given_up = (watch->n_read += length) > SIZE_LIMIT))
    gb_capture_file_warn (self->file, _ ("Only the first 256 MB of /tmp/perf-%u.map were read"),
                          watch->inner_pid);
  return TRUE;
}

static void
read_rest (GbPerfMaps *self, Watch *watch, gboolean is_alive)
{
  if (watch->fd >= 0 || open_map (self, watch, is_alive))
    while (read_lines (self, watch, TRUE))
      ;
}

/* When a process started, in nanoseconds of real time. */
static guint64
find_start (GPid pid)
{
  g_autofree char *text = gb_proc_read ("/proc/%d/stat", pid);
  const char *field = text != NULL ? strrchr (text, ')') : NULL;
  struct timespec uptime;

  for (guint i = 0; field != NULL && i < 20; i++)
    field = strchr (field + 1, ' ');
  if (field == NULL || clock_gettime (CLOCK_BOOTTIME, &uptime) != 0)
    return G_MAXUINT64;
  return g_get_real_time () * 1000 - (uptime.tv_sec * GB_SECOND + uptime.tv_nsec)
         + g_ascii_strtoull (field, NULL, 10) * (GB_SECOND / sysconf (_SC_CLK_TCK));
}

static void
add_watch (GbPerfMaps *self, guint32 number, GPid pid, const GbMember *member)
{
  Watch *watch = g_new (Watch, 1);

  *watch = (Watch){ number,
                    pid,
                    member->inner_pid,
                    member->leftover,
                    geteuid (),
                    member->inner_pid == (guint32) pid ? OUR_TMP : NO_TMP,
                    .fd = -1,
                    .link = { watch } };
  refresh (watch);

  /* The first process may have been attached to, and then has written some of its map already. */
  if (!self->has_heard && watch->leftover.size > 0 && watch->leftover.time > find_start (pid))
    watch->leftover = (GbLeftoverMap){ 0 };
  self->has_heard = TRUE;
  g_hash_table_insert (self->watches, GUINT_TO_POINTER (number), watch);
  g_queue_push_tail_link (&self->waiting, &watch->link);
}

void
gb_perf_maps_hear (guint32 number, GPid pid, const GbMember *member, gpointer data)
{
  GbPerfMaps *self = data;
  Watch *watch = g_hash_table_lookup (self->watches, GUINT_TO_POINTER (number));

  if (watch == NULL && member != NULL)
    add_watch (self, number, pid, member);
  else if (watch != NULL && member == NULL)
    {
      g_queue_unlink (watch->fd >= 0 ? &self->open : &self->waiting, &watch->link);
      read_rest (self, watch, FALSE);
      g_hash_table_remove (self->watches, GUINT_TO_POINTER (number));
    }
}

void
gb_perf_maps_poll (GbPerfMaps *self)
{
  guint64 now = gb_capture_now ();

  for (guint n = MIN (self->waiting.length, LOOKS_A_POLL); n > 0; n--)
    {
      GList *link = g_queue_pop_head_link (&self->waiting);

      g_queue_push_tail_link (open_map (self, link->data, TRUE) ? &self->open : &self->waiting,
                              link);
    }
  for (const GList *link = self->open.head; link != NULL; link = link->next)
    read_lines (self, link->data, FALSE);
  self->polled = now;
}

void
gb_perf_maps_look_again (GbPerfMaps *self, guint32 number)
{
  Watch *watch = g_hash_table_lookup (self->watches, GUINT_TO_POINTER (number));

  if (watch != NULL && watch->fd < 0)
    refresh (watch);
}

void
gb_perf_maps_finish (GbPerfMaps *self)
{
  GList *link;

  while ((link = g_queue_pop_head_link (&self->open) ?: g_queue_pop_head_link (&self->waiting))
         != NULL)
    {
      read_rest (self, link->data, TRUE);
      g_hash_table_remove (self->watches, GUINT_TO_POINTER (((Watch *) link->data)->number));
    }
}
