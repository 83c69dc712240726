/* gb-take-snapshot.c: takes a resident set and imports it without leaving memory. */
#include "workflow/gb-take-snapshot.h"

#include "base/io/gb-output.h"
#include "import/gb-importer.h"

gboolean
gb_take_snapshot (const GbSnapshotOptions *options, const char *output, GbProgress *progress,
                  GCancellable *cancellable, GError **error)
{
  g_autoptr (GbOutput) file = gb_output_new (output, NULL, error);
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (GbInput) input = NULL;
  g_autoptr (GbWriter) writer = NULL;

  if (file == NULL || (bytes = gb_snapshot_take (options, progress, cancellable, error)) == NULL
      || (writer = gb_writer_new (gb_output_get_temporary_path (file), error)) == NULL)
    return FALSE;

  gb_progress_begin (progress, _ ("Saving the snapshot"));
  input = gb_input_new_for_bytes (bytes);
  return gb_import (input, writer, error) && gb_writer_finish (writer, error)
         && gb_output_commit (file, error);
}

gboolean
gb_parse_pids (const char *text, GArray *pids)
{
  g_auto (GStrv) words = g_strsplit_set (text, ", \t\n", -1);
  guint before = pids->len;

  for (char **word = words; *word != NULL; word++)
    {
      guint64 pid;

      if (**word == '\0')
        continue;
      if (!g_ascii_string_to_unsigned (*word, 10, 1, G_MAXINT32, &pid, NULL))
        return FALSE;
      g_array_append_vals (pids, &(guint32){ pid }, 1);
    }
  return pids->len > before;
}
