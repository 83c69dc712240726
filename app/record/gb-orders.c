#include "record/gb-orders.h"

#include "capture/gb-capture-records.h"

/* A scan needs every block: a pointer in one that is unknown may or may not count. */
gboolean
gb_orders_have_scans (const GbRecordOptions *options)
{
  return options->heap && !options->no_scan && options->sample_interval == 0
         && options->scan_source.describe != NULL;
}

/* GOLDBAR_RECORD_DEBUG turns off what is fast but particular, to tell whether it is at fault. */
guint32
gb_orders_choose_flags (const GbRecordOptions *options, const GbCompanion *companions)
{
  static const GDebugKey keys[] = {
    { "libunwind", GB_CAPTURE_LIBUNWIND },
    { "check-stacks", GB_CAPTURE_CHECK_STACKS },
    { "no-patches", GB_CAPTURE_NO_PATCHES },
    { "no-tsc", GB_CAPTURE_TSC },
  };
  guint32 flags =
      GB_CAPTURE_TSC
      ^ g_parse_debug_string (g_getenv ("GOLDBAR_RECORD_DEBUG"), keys, G_N_ELEMENTS (keys));

  for (const GbCompanion *it = companions; it->class != NULL; it++)
    if (it->class->snapshot != NULL)
      flags |= GB_CAPTURE_SNAPSHOTS | (options->resident ? GB_CAPTURE_EXIT_SNAPSHOTS : 0);
  return flags | (options->heap ? GB_CAPTURE_HEAP : 0) | (options->commit ? GB_CAPTURE_COMMIT : 0)
         | (options->custom ? GB_CAPTURE_CUSTOM : 0)
         | (gb_orders_have_scans (options) ? GB_CAPTURE_SCAN : 0)
         | (options->pid != 0 ? GB_CAPTURE_ATTACHED : 0)
         | (options->arguments ? GB_CAPTURE_ARGUMENTS : 0)
         | (options->free_stacks ? GB_CAPTURE_FREE_STACKS : 0);
}

static void
start_sampling (const GbRecordOptions *options, GbControl *control)
{
  const char *seed = g_getenv ("GOLDBAR_SAMPLE_SEED");

  control->header.flags |= GB_CAPTURE_SAMPLED;
  control->header.sample_interval = MIN (options->sample_interval, GB_LARGEST_SAMPLE_INTERVAL);
  control->sample_seed = seed != NULL && *seed != '\0'
                             ? g_ascii_strtoull (seed, NULL, 10)
                             : (guint64) g_random_int () << 32 | g_random_int ();
}

void
gb_orders_write (const GbRecordOptions *options, GbSharedFile *shared)
{
  if (options->heap && options->sample_interval != 0)
    start_sampling (options, gb_shared_file_get_control (shared));
  for (guint i = 0; options->allocators != NULL && options->allocators[i] != NULL; i++)
    {
      g_autofree char *name = g_strdup_printf (GB_ALLOCATOR_PROPERTY, i + 1);

      gb_capture_file_set_property (gb_shared_file_get_capture (shared), name,
                                    options->allocators[i]);
    }
}

guint32
gb_orders_choose_wanted (const GbRecordOptions *options, gboolean has_started, gboolean is_paused)
{
  gboolean samples = options->sample_interval != 0;
  guint32 allocations = samples ? GB_WANT_SAMPLES : GB_WANT_ALLOCATIONS;
  guint32 frees = samples ? GB_WANT_SAMPLE_FREES : GB_WANT_FREES;
  guint32 free_stacks = samples ? GB_WANT_SAMPLE_FREE_STACKS : GB_WANT_FREE_STACKS;
  guint32 wanted =
      GB_WANT_PROCESSES | (options->commit || gb_orders_have_scans (options) ? GB_WANT_COMMIT : 0);

  if (has_started)
    wanted |= (options->heap ? frees : 0) | (options->custom ? GB_WANT_CUSTOM_FREES : 0);
  if (!is_paused)
    wanted |= GB_WANT_MARKS | (options->heap ? allocations : 0)
              | (options->heap && options->free_stacks ? free_stacks : 0)
              | (options->custom ? GB_WANT_CUSTOM_ALLOCATIONS : 0);
  return wanted;
}
