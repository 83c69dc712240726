/* gb-capture-gaps.c: what a recording is known to have missed. */
#include "import/capture/gb-capture-gaps.h"

#include "base/gb-path.h"
#include "capture/gb-capture-records.h"
#include "capture/gb-capture.h"

#define COMMIT_LAYERS                                                                              \
  (GB_LAYER_BIT (GB_LAYER_COMMIT) | GB_LAYER_BIT (GB_LAYER_MAPPINGS)                               \
   | GB_LAYER_BIT (GB_LAYER_THREAD_STACKS))

typedef struct
{
  GbSideGap side;
  guint32 sentence;
} Told;

struct GbCaptureGaps
{
  GbWriter *writer;
  GbCatalog *catalog;
  GHashTable *processes;  /* the recorder's number, to the catalog's process */
  GHashTable *executions; /* a pid, to the path that it is about to run */
  GArray *told;           /* Told, by the launcher */
};

GbCaptureGaps *
gb_capture_gaps_new (GbWriter *writer)
{
  GbCaptureGaps *self = g_new0 (GbCaptureGaps, 1);

  self->writer = writer;
  self->catalog = gb_writer_get_catalog (writer);
  self->processes = g_hash_table_new (NULL, NULL);
  self->executions = g_hash_table_new (NULL, NULL);
  self->told = g_array_new (FALSE, FALSE, sizeof (Told));
  return self;
}

void
gb_capture_gaps_free (GbCaptureGaps *self)
{
  g_hash_table_unref (self->processes);
  g_hash_table_unref (self->executions);
  g_array_unref (self->told);
  g_free (self);
}

void
gb_capture_gaps_note_start (GbCaptureGaps *self, guint32 number, guint32 pid, guint32 process)
{
  g_hash_table_insert (self->processes, GUINT_TO_POINTER (number), GUINT_TO_POINTER (process));
  g_hash_table_remove (self->executions, GUINT_TO_POINTER (pid));
}

void
gb_capture_gaps_note_exec (GbCaptureGaps *self, guint32 pid, guint32 path)
{
  g_hash_table_insert (self->executions, GUINT_TO_POINTER (pid), GUINT_TO_POINTER (path));
}

void
gb_capture_gaps_note_notice (GbCaptureGaps *self, guint32 process, guint64 notice,
                             GbCursor *payload)
{
  const char *name =
      gb_catalog_string (self->catalog, gb_catalog_process (self->catalog, process)->name);

  if (notice == GB_NOTICE_NOT_PATCHED)
    gb_writer_note_gap (
        self->writer, &(GbGap){ .layers = COMMIT_LAYERS, .process = process },
        _ ("Commit is incomplete: the calls that glibc makes for malloc, threads and "
           "libraries could not be intercepted, which needs x86-64 and leave to change "
           "glibc's code in memory"));
  else if (notice == GB_NOTICE_NO_LIBUNWIND)
    gb_writer_warn (self->writer, 0,
                    _ ("libunwind.so.8 could not be loaded, so some stacks may end early"));
  else if (notice == GB_NOTICE_NO_MAPS)
    gb_writer_note_gap (
        self->writer, &(GbGap){ .layers = COMMIT_LAYERS, .process = process },
        _ ("/proc/self/maps could not be read, so commit leaves out what was mapped "
           "before recording began"));
  else if (notice == GB_NOTICE_OWN_MALLOC)
    gb_writer_note_gap (
        self->writer, &(GbGap){ .layers = GB_LAYER_BIT (GB_LAYER_HEAP), .process = process },
        _ ("The heap of %s was not recorded: its malloc is linked into the executable. "
           "Link the allocator dynamically, or report its blocks through goldbar.h"),
        name != NULL ? name : "?");
}

gboolean
gb_capture_gaps_read_side (GbCaptureGaps *self, GbCursor *data)
{
  g_autofree char *sentence = NULL;
  Told told;

  told.side.process = gb_cursor_u32 (data);
  told.side.missed = gb_cursor_u32 (data);
  if (data->failed || gb_cursor_left (data) == 0 || data->data[data->offset] == '\0')
    return FALSE;
  sentence = g_strndup ((const char *) data->data + data->offset, gb_cursor_left (data));
  told.sentence = gb_writer_string (self->writer, sentence);
  g_array_append_val (self->told, told);
  return TRUE;
}

static void
note_told (GbCaptureGaps *self, GbWriter *writer, const Told *told)
{
  guint32 missed = told->side.missed;
  GbGap gap = {
    .layers = (missed & GB_CAPTURE_HEAP ? GB_LAYER_BIT (GB_LAYER_HEAP) : 0)
              | (missed & GB_CAPTURE_COMMIT ? COMMIT_LAYERS : 0)
              | (missed & GB_CAPTURE_CUSTOM ? GB_LAYER_BIT (GB_LAYER_CUSTOM) : 0),
    .process = GPOINTER_TO_UINT (
        g_hash_table_lookup (self->processes, GUINT_TO_POINTER (told->side.process))),
  };

  gb_writer_note_gap (writer, &gap, "%s", gb_catalog_string (self->catalog, told->sentence));
}

/* It becomes a process with no rows, so that a budget's filter can leave it out. */
static void
note_unrecorded (GbWriter *writer, guint32 pid, const char *path)
{
  GbGap gap = {
    .layers = COMMIT_LAYERS | GB_LAYER_BIT (GB_LAYER_HEAP) | GB_LAYER_BIT (GB_LAYER_CUSTOM)
              | GB_LAYER_BIT (GB_LAYER_IMAGES),
    .process = gb_writer_add_process (writer, pid, gb_base_name (path)),
    .effect = GB_GAP_TOO_LOW,
  };

  gb_writer_note_gap (writer, &gap,
                      _ ("%s was run but not recorded. It may be static, setuid or 32-bit, have "
                         "run as another user, or have started as the recording ended"),
                      path);
}

void
gb_capture_gaps_finish (GbCaptureGaps *self, GbWriter *writer)
{
  GHashTableIter iter;
  gpointer pid, path;

  for (guint i = 0; i < self->told->len; i++)
    note_told (self, writer, &g_array_index (self->told, Told, i));
  g_hash_table_iter_init (&iter, self->executions);
  while (g_hash_table_iter_next (&iter, &pid, &path))
    if (path != NULL)
      note_unrecorded (writer, GPOINTER_TO_UINT (pid),
                       gb_catalog_string (self->catalog, GPOINTER_TO_UINT (path)));
}
