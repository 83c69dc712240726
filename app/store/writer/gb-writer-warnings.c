/* gb-writer-warnings.c: what the user is told about a trace, and what it is known to miss. */
#include "base/gb-units.h"
#include "store/gb-sentences-private.h"
#include "store/writer/gb-writer-private.h"

#define WARNING_LIMIT 1000
#define GAP_LIMIT 100000

void
gb_writer_warn (GbWriter *self, guint64 count, const char *format, ...)
{
  GArray *warnings = self->catalog->warnings;
  g_autofree char *text = NULL;
  GbWarning warning = { 0 };
  va_list args;
  guint at;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);

  warning.text = gb_writer_string (self, text);
  at = GPOINTER_TO_UINT (g_hash_table_lookup (self->warnings, GUINT_TO_POINTER (warning.text)));
  if (at == 0 && warnings->len > WARNING_LIMIT)
    {
      at = WARNING_LIMIT + 1;
      count = 1;
      warning.text = gb_writer_string (self, _ ("Further warnings were left out"));
      if (warnings->len == at)
        g_array_append_val (warnings, warning);
    }
  else if (at == 0)
    {
      at = g_array_append_val (warnings, warning)->len - 1;
      g_hash_table_insert (self->warnings, GUINT_TO_POINTER (warning.text), GUINT_TO_POINTER (at));
    }
  g_array_index (warnings, GbWarning, at).count += count;
}

void
gb_writer_add_gap (GbWriter *self, const GbGap *gap, const char *text)
{
  GbGap record = *gap;
  guint32 at;

  record.text = gb_writer_string (self, text);
  record.whole_from = MIN (gap->whole_from, GB_TIME_LIMIT - 1);
  record.layers = gap->layers != 0 ? gap->layers : GB_ALL_LAYERS;
  record.count = 0;

  /* A gap is never dropped: past the limit, it only becomes less exact. */
  if (record.text == 0 || self->catalog->gaps->len > GAP_LIMIT)
    record = (GbGap){ .layers = record.layers,
                      .text = gb_writer_string (self, _ ("Further warnings were left out")) };
  at = gb_intern_add (self->gaps, &record);
  gb_catalog_gap (self->catalog, at)->count += gap->count;
}

void
gb_writer_note_gap (GbWriter *self, const GbGap *gap, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  gb_writer_warn (self, gap->count, "%s", text);
  gb_writer_add_gap (self, gap, text);
}

void
gb_writer_relay_warning (GbWriter *self, const char *text)
{
  GbGap gap;

  gb_writer_warn (self, 0, "%s", text);
  if (gb_sentence_find_gap (text, &gap))
    gb_writer_add_gap (self, &gap, text);
}

void
gb_writer_note_sampling (GbWriter *self, guint32 layers, guint64 interval)
{
  GArray *samplings = self->catalog->samplings;
  GbSampling sampling = { interval < GB_SIZE_LIMIT ? interval : 0, layers };
  g_autofree char *size = gb_format_size (sampling.interval, NULL);
  g_autofree char *text =
      sampling.interval == 0
          ? g_strdup (
              _ ("Sizes and counts are estimates: only a sample of the blocks was recorded"))
          : g_strdup_printf (_ ("Sizes and counts are estimates: one block was sampled for each %s "
                                "allocated, on average"),
                             size);

  sampling.text = gb_writer_string (self, text);
  if (memcmp (&sampling, &g_array_index (samplings, GbSampling, samplings->len - 1),
              sizeof sampling)
      != 0)
    g_array_append_val (samplings, sampling);
  gb_writer_warn (self, 0, "%s", text);
}
