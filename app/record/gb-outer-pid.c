/* gb-outer-pid.c: walks down the tree of processes, youngest first. */
#include "record/gb-outer-pid.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define UNKNOWN_NAMESPACE 1

static guint32
read_namespace (GPid pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/ns/pid", pid);
  struct stat status;

  return stat (path, &status) == 0 ? status.st_ino : 0;
}

guint32
gb_outer_pid_get_namespace (void)
{
  g_autofree char *link = g_file_read_link ("/proc/self", NULL);

  return link != NULL && g_ascii_strtoll (link, NULL, 10) == getpid () ? read_namespace (getpid ())
                                                                       : 0;
}

/* The last number in the line of @status that starts with @name, or 0. */
static GPid
get_last_number (const char *status, const char *name)
{
  const char *line = strstr (status, name);
  const char *end = line != NULL ? strchr (line + 1, '\n') : NULL;
  const char *tab = end != NULL ? memrchr (line, '\t', end - line) : NULL;

  return tab != NULL ? g_ascii_strtoll (tab, NULL, 10) : 0;
}

/* Two containers can each have a process of one number.  Where memory cannot be read, that number
 * has to do. */
static GbOuterPid
examine (GPid pid, GPid inner, guint64 address, guint32 number)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/status", pid);
  g_autofree char *status = NULL;
  guint32 held = 0;
  struct iovec here = { &held, sizeof held }, there = { GSIZE_TO_POINTER (address), sizeof held };

  if (!g_file_get_contents (path, &status, NULL, NULL)
      || (inner != 0 && get_last_number (status, "\nNSpid:") != inner)
      || (process_vm_readv (pid, &here, 1, &there, 1, 0) < 0 ? errno != EPERM || inner == 0
                                                             : held != number))
    return (GbOuterPid){ 0 };
  return (GbOuterPid){ pid, get_last_number (status, "\nPPid:"),
                       read_namespace (pid) ?: UNKNOWN_NAMESPACE };
}

static void
add_children (GPid pid, GArray *waiting)
{
  g_autofree char *folder = g_strdup_printf ("/proc/%d/task", pid);
  g_autoptr (GDir) tasks = g_dir_open (folder, 0, NULL);

  for (const char *task; tasks != NULL && (task = g_dir_read_name (tasks)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, task, "children", NULL);
      g_autofree char *text = NULL;
      GPid child;

      g_file_get_contents (path, &text, NULL, NULL);
      for (char *at = text; at != NULL && (child = g_ascii_strtoll (at, &at, 10)) > 0;)
        g_array_append_val (waiting, child);
    }
}

static GbOuterPid
search (const GArray *roots, GPid inner, guint64 address, guint32 number)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) waiting = g_array_new (FALSE, FALSE, sizeof (GPid));
  GbOuterPid found = { 0 };

  for (guint i = 0; found.pid == 0 && (i < roots->len || waiting->len > 0);)
    {
      GPid pid = waiting->len > 0 ? g_array_index (waiting, GPid, waiting->len - 1)
                                  : g_array_index (roots, GPid, i++);

      g_array_set_size (waiting, MAX (waiting->len, 1) - 1);
      if (!g_hash_table_add (seen, GINT_TO_POINTER (pid)))
        continue;
      found = examine (pid, inner, address, number);
      add_children (pid, waiting);
    }
  return found;
}

GbOuterPid
gb_outer_pid_find (const GArray *roots, GPid inner, guint64 address, guint32 number)
{
  GbOuterPid found = search (roots, inner, address, number);

  /* A list of children can skip one while others come and go. */
  return found.pid != 0 ? found : search (roots, inner, address, number);
}

GPid
gb_outer_pid_find_by_socket (GPid pid, int fd, guint64 inode)
{
  g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (GPid));

  g_array_append_val (pids, pid);
  add_children (pid, pids);
  for (guint i = 0; i < pids->len; i++)
    {
      g_autofree char *path = g_strdup_printf ("/proc/%d/fd/%d", g_array_index (pids, GPid, i), fd);
      struct stat status;

      if (stat (path, &status) == 0 && S_ISSOCK (status.st_mode) && status.st_ino == inode)
        return g_array_index (pids, GPid, i);
    }
  return 0;
}
