/* gb-candidates.c: reads /proc.  A process that ends meanwhile is passed over. */
#include "workflow/gb-candidates.h"

#include <unistd.h>

#define MAX_COMMAND_BYTES 400

/* NULL if there is no such line, as kernel threads have none for VmRSS. */
static const char *
find_field (const char *status, const char *name)
{
  const char *line = strstr (status, name);

  return line != NULL ? line + strlen (name) : NULL;
}

static gboolean
read_candidate (GbCandidate *self, GPid pid)
{
  g_autofree char *status_path = g_strdup_printf ("/proc/%d/status", pid);
  g_autofree char *command_path = g_strdup_printf ("/proc/%d/cmdline", pid);
  g_autofree char *status = NULL, *command = NULL;
  const char *name, *user, *resident;
  gsize length;

  if (!g_file_get_contents (status_path, &status, NULL, NULL)
      || (name = find_field (status, "Name:\t")) == NULL
      || (user = find_field (status, "\nUid:")) == NULL
      || (resident = find_field (status, "\nVmRSS:")) == NULL
      || (geteuid () != 0 && g_ascii_strtoull (user, NULL, 10) != geteuid ())
      || !g_file_get_contents (command_path, &command, &length, NULL))
    return FALSE;
  for (gsize i = 0; i + 1 < length; i++)
    command[i] = command[i] ?: ' ';
  *self = (GbCandidate){ pid, g_ascii_strtoll (resident, NULL, 10) * 1024,
                         g_strndup (name, strcspn (name, "\n")),
                         g_strndup (command, MIN (length, MAX_COMMAND_BYTES)) };
  return TRUE;
}

static void
clear_candidate (gpointer data)
{
  g_free (((GbCandidate *) data)->name);
  g_free (((GbCandidate *) data)->command);
}

static int
compare_sizes (gconstpointer a, gconstpointer b)
{
  const GbCandidate *first = a, *second = b;

  return (first->resident < second->resident) - (first->resident > second->resident);
}

GArray *
gb_candidates_list (void)
{
  GArray *list = g_array_new (FALSE, FALSE, sizeof (GbCandidate));
  g_autoptr (GDir) folder = g_dir_open ("/proc", 0, NULL);
  GbCandidate candidate;
  guint64 pid;

  g_array_set_clear_func (list, clear_candidate);
  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    if (g_ascii_string_to_unsigned (name, 10, 1, G_MAXINT, &pid, NULL) && (GPid) pid != getpid ()
        && read_candidate (&candidate, (GPid) pid))
      g_array_append_val (list, candidate);
  g_array_sort (list, compare_sizes);
  return list;
}
