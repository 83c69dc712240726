/* gb-module-file.c: goes through /proc, since the file may be deleted, in memory or in a container.
 */
#include "record/plan/gb-module-file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct
{
  const guint8 *id;
  gsize id_length;
  guint64 inode; /* 0 if unknown */
} Wanted;

static gboolean
try_path (GbModuleFile *self, const Wanted *wanted, char *owned_path)
{
  g_autofree char *path = owned_path;
  const guint8 *id = NULL;
  struct stat status;

  if (stat (path, &status) != 0 || !S_ISREG (status.st_mode)
      || (self->fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0)
    return FALSE;
  self->file = gb_plan_file_new (self->fd);
  if (self->file != NULL
      && (wanted->id_length > 0 ? gb_plan_file_get_build_id (self->file, &id) == wanted->id_length
                                      && memcmp (id, wanted->id, wanted->id_length) == 0
                                : wanted->inode == 0 || wanted->inode == status.st_ino))
    return TRUE;
  gb_module_file_close (self);
  return FALSE;
}

/* The line of the process's maps that holds @address, or NULL. */
static char *
dup_mapping (GPid pid, guint64 address)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/maps", pid);
  g_autofree char *text = NULL;

  if (!g_file_get_contents (path, &text, NULL, NULL))
    return NULL;
  for (char *line = text, *end; (end = strchr (line, '\n')) != NULL; line = end + 1)
    {
      char *dash;

      if (g_ascii_strtoull (line, &dash, 16) <= address && *dash == '-'
          && address < g_ascii_strtoull (dash + 1, NULL, 16))
        return g_strndup (line, end - line);
    }
  return NULL;
}

static char *
dup_path_as_seen (GPid pid, const char *name)
{
  const char *number = strrchr (name, '/');

  if (g_str_has_prefix (name, "/dev/fd/")
      || (g_str_has_prefix (name, "/proc/") && strstr (name, "/fd/") != NULL))
    return g_strdup_printf ("/proc/%d/fd%s", pid, number);
  return g_strdup_printf ("/proc/%d/%s/%s", pid, name[0] == '/' ? "root" : "cwd", name);
}

/* "start-end rwxp offset device inode path" */
static gboolean
try_mapping (GbModuleFile *self, Wanted *wanted, GPid pid, const char *name, const char *line)
{
  g_auto (GStrv) fields = g_strsplit (line ?: "", " ", 6);
  char *dash;
  guint64 start;

  if (g_strv_length (fields) < 6)
    return wanted->id_length == 0 && try_path (self, wanted, dup_path_as_seen (pid, name));
  start = g_ascii_strtoull (fields[0], &dash, 16);
  /* This link is the mapping's own file, but only a privileged user may follow it. */
  if (try_path (self, wanted,
                g_strdup_printf ("/proc/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER
                                 "x",
                                 pid, start, g_ascii_strtoull (dash + 1, NULL, 16))))
    return TRUE;
  wanted->inode = g_ascii_strtoull (fields[4], NULL, 10);
  return try_path (self, wanted, dup_path_as_seen (pid, name))
         || try_path (self, wanted, g_strdup_printf ("/proc/%d/exe", pid))
         || try_path (self, wanted, dup_path_as_seen (pid, g_strchug (fields[5])));
}

static gboolean
is_same_as_ours (GPid pid, const char *entry)
{
  g_autofree char *theirs = g_strdup_printf ("/proc/%d/%s", pid, entry);
  g_autofree char *ours = g_strconcat ("/proc/self/", entry, NULL);
  struct stat a, b;

  return stat (theirs, &a) != 0 || stat (ours, &b) != 0
         || (a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

gboolean
gb_module_file_open (GbModuleFile *self, GPid pid, const char *name, guint64 address,
                     const guint8 *id, gsize id_length)
{
  g_autofree char *root = g_strdup_printf ("/proc/%d/root", pid);
  g_autofree char *line = NULL;
  Wanted wanted = { id, id_length };

  *self = (GbModuleFile){ -1, -1 };
  if (!(id_length > 0 && try_path (self, &wanted, dup_path_as_seen (pid, name)))
      && !try_mapping (self, &wanted, pid, name, line = dup_mapping (pid, address))
      && !try_path (self, &wanted, g_strdup (name)))
    return FALSE;
  if (!is_same_as_ours (pid, "root") || !is_same_as_ours (pid, "ns/mnt"))
    self->root = open (root, O_PATH | O_DIRECTORY | O_CLOEXEC);
  return TRUE;
}

void
gb_module_file_close (GbModuleFile *self)
{
  g_clear_pointer (&self->file, gb_plan_file_free);
  if (self->fd >= 0)
    close (self->fd);
  if (self->root >= 0)
    close (self->root);
  self->fd = self->root = -1;
}
