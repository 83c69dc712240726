/* gb-headroom.c: running out of memory, as a sentence rather than a crash.
 *
 * A limit on address space makes allocations fail.  The end of RAM or of a control group's share
 * does not: the kernel kills the process, so that has to be seen coming.
 */
#include "base/io/gb-headroom.h"

#include "base/io/gb-output.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Of address space, so that small allocations and threads never fail. */
#define RESERVE (32 << 20)
#define TRIFLE (128 << 20) /* below this, the limit is not even looked up */

static guint64
read_limit (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *text = NULL;

  if (!g_file_get_contents (path, &text, NULL, NULL) || !g_ascii_isdigit (*text))
    return G_MAXUINT64;
  return g_ascii_strtoull (text, NULL, 10);
}

/* The least that the file @name states in @group and the groups above it. */
static guint64
find_group_limit (const char *root, const char *mount, const char *group, const char *name)
{
  g_autofree char *path = g_strdup (group);
  guint64 limit = G_MAXUINT64;

  for (char *end = path + strlen (path); end != NULL; end = strrchr (path, '/'))
    {
      g_autofree char *folder = NULL;
      guint64 stated;

      *end = '\0';
      folder = g_build_filename (root, mount, path, NULL);
      stated = read_limit (folder, name);
      limit = MIN (limit, stated);
    }
  return limit;
}

guint64
gb_headroom_find_limit (const char *root)
{
  g_autofree char *path = g_build_filename (root, "proc/self/cgroup", NULL);
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;
  guint64 limit = G_MAXUINT64;
  struct sysinfo machine;

  if (sysinfo (&machine) == 0)
    limit = ((guint64) machine.totalram + machine.totalswap) * machine.mem_unit;
  lines = g_strsplit (g_file_get_contents (path, &text, NULL, NULL) ? text : "", "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    {
      const char *old = strstr (*line, ":memory:");
      guint64 stated = G_MAXUINT64;

      if (g_str_has_prefix (*line, "0::"))
        stated = find_group_limit (root, "sys/fs/cgroup", *line + strlen ("0::"), "memory.max");
      else if (old != NULL)
        stated = find_group_limit (root, "sys/fs/cgroup/memory", old + strlen (":memory:"),
                                   "memory.limit_in_bytes");
      limit = MIN (limit, stated);
    }
  return limit;
}

/* Resident and not backed by a file. */
static guint64
count_held_bytes (void)
{
  g_autofree char *text = NULL;
  guint64 pages[3] = { 0 }; /* mapped, resident, shared */
  char *at;

  if (!g_file_get_contents ("/proc/self/statm", &text, NULL, NULL))
    return 0;
  at = text;
  for (guint i = 0; i < G_N_ELEMENTS (pages); i++)
    pages[i] = g_ascii_strtoull (at, &at, 10);
  return (pages[1] - MIN (pages[1], pages[2])) * sysconf (_SC_PAGESIZE);
}

static guint64
get_limit (void)
{
  static gsize limit_plus_one;

  if (g_once_init_enter (&limit_plus_one))
    {
      guint64 limit = gb_headroom_find_limit ("/");

      g_once_init_leave (&limit_plus_one, MIN (limit, G_MAXSIZE - 1) + 1);
    }
  return limit_plus_one - 1;
}

static const char *
describe_shortage (void)
{
  return _ ("This needs more memory than Goldbar can get here");
}

gboolean
gb_headroom_check (GError **error)
{
  void *probe = mmap (NULL, RESERVE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  guint64 held;

  if (probe != MAP_FAILED)
    {
      munmap (probe, RESERVE);
      held = count_held_bytes ();
      if (held < TRIFLE || held < get_limit () / 4 * 3)
        return TRUE;
    }
  return gb_fail (error, GB_ERROR_LIMIT, "%s", describe_shortage ());
}

/* GLib reports a failed allocation only as a fatal message, which is never translated. */
static void
handle_fatal (const char *domain, GLogLevelFlags level, const char *message, gpointer sentence)
{
  if (strstr (message, "failed to allocate") == NULL && strstr (message, "would overflow") == NULL)
    {
      g_log_default_handler (domain, level, message, NULL);
      return;
    }
  gb_output_abandon_all ();
  fprintf (stderr, "%s: %s\n", g_get_prgname (), (const char *) sentence);
  _exit (EXIT_FAILURE);
}

void
gb_headroom_catch_failures (void)
{
  g_log_set_handler ("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, handle_fatal,
                     (gpointer) describe_shortage ());
}
