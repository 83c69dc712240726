/* gb-sums.c: the figures and labels of a trace's profiles, by key. */
#include "analysis/trace/gb-sums-internal.h"

typedef struct
{
  gint64 *by_key[GB_N_MEASURES];
} Sums;

guint32
gb_trace_get_measures (GbTrace *self)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self);
  guint32 measures = 0;

  for (guint i = 1; i < catalog->profiles->len; i++)
    measures |= gb_catalog_profile (catalog, i)->measures;
  return measures;
}

static gpointer
spread_amounts (GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  Sums *self = g_new0 (Sums, 1);

  for (guint i = 1; i < catalog->amounts->len; i++)
    {
      const GbAmount *amount = &g_array_index (catalog->amounts, GbAmount, i);

      if (self->by_key[amount->measure] == NULL)
        self->by_key[amount->measure] = g_new0 (gint64, catalog->keys->len);
      self->by_key[amount->measure][amount->key] = gb_amount_get (amount);
    }
  return self;
}

static void
sums_free (gpointer data)
{
  Sums *self = data;

  for (guint i = 0; i < GB_N_MEASURES; i++)
    g_free (self->by_key[i]);
  g_free (self);
}

const gint64 *
gb_trace_get_sums (GbTrace *self, GbMeasure measure)
{
  static const GbDerivation sums = { spread_amounts, sums_free };

  return ((Sums *) gb_trace_derive (self, &sums))->by_key[measure];
}

static gpointer
list_label_names (GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  guint32 *names = g_new0 (guint32, GB_LABEL_LIMIT + 1);

  for (guint i = 1; i < catalog->labels->len; i++)
    {
      guint32 name = gb_catalog_label (catalog, i)->name;
      guint at = 0;

      while (names[at] != 0 && names[at] != name)
        at++;
      if (at < GB_LABEL_LIMIT)
        names[at] = name;
    }
  return names;
}

const guint32 *
gb_trace_get_label_names (GbTrace *self)
{
  static const GbDerivation names = { list_label_names, g_free };

  return gb_trace_derive (self, &names);
}
