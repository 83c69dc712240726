/* gb-scan-source.c: tells a recording's scans what its importer knows of a process. */
#include "workflow/gb-scan-source.h"

#include "import/capture/gb-capture-areas.h"
#include "import/capture/gb-capture-processes.h"

typedef struct
{
  guint32 number;
  GbScanSubject *subject;
} Listing;

static void
describe_maps (GbScanSubject *subject, const GbCaptureMaps *maps, const GbCatalog *catalog)
{
  const GbSpan *span;

  gb_capture_areas_copy (subject->areas, maps->areas);
  for (guint64 at = 0; (span = gb_range_map_next (maps->own, at)) != NULL; at = span->end)
    {
      gb_range_map_remove (subject->areas, span->begin, span->end, NULL, NULL);
      gb_range_map_insert (subject->areas,
                           &(GbSpan){ span->begin, span->end, { GB_AREA_RECORDER } });
    }
  for (guint64 at = 0; (span = gb_range_map_next (maps->images, at)) != NULL; at = span->end)
    {
      const GbModule *module = gb_catalog_module (catalog, span->value[GB_IMAGE_MODULE]);
      GbLoadedImage image = { span->begin, span->end, span->value[GB_IMAGE_BIAS],
                              g_strdup (gb_catalog_string (catalog, module->path) ?: "?"),
                              g_strdup (gb_catalog_string (catalog, module->debug_id)) };

      g_array_append_val (subject->images, image);
    }
}

static void
begin_blocks (gsize n_blocks, gpointer subject)
{
  gb_heap_blocks_init (&((GbScanSubject *) subject)->blocks, n_blocks);
}

static void
add_block (guint64 address, guint64 size, gpointer data)
{
  GbScanSubject *subject = data;

  subject->has_unseen |= !gb_heap_blocks_add (&subject->blocks, address, size);
}

/* The importer stands still meanwhile, so this only copies. */
static void
inquire (GbCaptureProcesses *processes, GbWriter *writer, gpointer data)
{
  Listing *self = data;
  const GbCaptureProcess *process = gb_capture_processes_find (processes, self->number);

  if (process == NULL || process->maps == NULL)
    return;
  self->subject = gb_scan_subject_new ();
  self->subject->has_unseen = gb_writer_has_unseen_blocks (writer, process->id);

  /* Verdicts are given only to its own. */
  if (gb_writer_count_heap (writer, process->id) == 0)
    return;
  gb_writer_visit_heap (writer, process->id,
                        &(GbHeapVisitor){ begin_blocks, add_block, self->subject });
  describe_maps (self->subject, process->maps, gb_writer_get_catalog (writer));
}

GbScanSubject *
gb_describe_for_scan (GbCaptureFollower *follower, guint32 number, gboolean *is_held_up)
{
  Listing self = { number };

  *is_held_up = gb_capture_follower_visit (follower, number, inquire, &self) == GB_VISIT_HELD_UP;
  return self.subject;
}
