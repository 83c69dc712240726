/* gb-catalog.c: everything in a trace except its rows. */
#include "store/gb-catalog.h"

#include "base/containers/gb-containers.h"
#include "base/gb-units.h"

/* clang-format off */
#define ARRAY(name, type) { offsetof (GbCatalog, name), sizeof (type) }

static const struct
{
  gsize offset;
  guint record_size;
} arrays[] = {
  ARRAY (processes, GbProcess), ARRAY (threads, GbThread), ARRAY (allocators, GbAllocator),
  ARRAY (modules, GbModule), ARRAY (symbols, GbSymbol), ARRAY (locations, GbLocation),
  ARRAY (stacks, GbStackNode), ARRAY (traits, GbTraits), ARRAY (keys, GbKey),
  ARRAY (marks, GbMark), ARRAY (warnings, GbWarning), ARRAY (gaps, GbGap),
  ARRAY (properties, GbProperty), ARRAY (holds, GbHold), ARRAY (samplings, GbSampling),
  ARRAY (profiles, GbProfileFile), ARRAY (amounts, GbAmount), ARRAY (labels, GbLabel),
};
/* clang-format on */

GbCatalog *
gb_catalog_new (void)
{
  GbCatalog *self = g_new0 (GbCatalog, 1);

  self->strings = gb_strings_new ();
  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    G_STRUCT_MEMBER (GArray *, self, arrays[i].offset) =
        gb_array_new_numbered (arrays[i].record_size);
  return self;
}

void
gb_catalog_free (GbCatalog *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    g_array_unref (G_STRUCT_MEMBER (GArray *, self, arrays[i].offset));
  gb_strings_free (self->strings);
  g_free (self);
}

void
gb_catalog_copy_records (GbCatalog *self, const GbCatalog *other)
{
  for (guint i = 0; i < G_N_ELEMENTS (arrays); i++)
    {
      const GArray *records = G_STRUCT_MEMBER (GArray *, other, arrays[i].offset);

      g_array_append_vals (g_array_set_size (G_STRUCT_MEMBER (GArray *, self, arrays[i].offset), 0),
                           records->data, records->len);
    }
}

const char *
gb_catalog_get_property (const GbCatalog *self, const char *name)
{
  for (guint i = 1; i < self->properties->len; i++)
    {
      const GbProperty *property = &g_array_index (self->properties, GbProperty, i);

      if (g_strcmp0 (gb_catalog_string (self, property->name), name) == 0)
        return gb_catalog_string (self, property->value);
    }
  return NULL;
}

GStrv
gb_catalog_list_warnings (const GbCatalog *self)
{
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();

  for (guint i = 1; i < self->warnings->len; i++)
    {
      const GbWarning *warning = &g_array_index (self->warnings, GbWarning, i);
      const char *text = gb_catalog_string (self, warning->text);
      g_autofree char *count = gb_format_count (warning->count);
      g_autofree char *counted = g_strdup_printf ("%s (%s)", text ? text : "", count);

      g_strv_builder_add (list, text && warning->count == 0 ? text : counted);
    }
  return g_strv_builder_end (list);
}

gint64
gb_catalog_get_whole_from (const GbCatalog *self, guint32 layers)
{
  guint64 latest = 0;

  for (guint i = 1; i < self->gaps->len; i++)
    if (gb_catalog_gap (self, i)->layers & layers)
      latest = MAX (latest, gb_catalog_gap (self, i)->whole_from);
  return latest;
}

const GbSampling *
gb_catalog_find_sampling (const GbCatalog *self, guint32 layers)
{
  const GbSampling *coarsest = NULL;

  for (guint i = 1; i < self->samplings->len; i++)
    {
      const GbSampling *sampling = &g_array_index (self->samplings, GbSampling, i);

      /* An unknown interval wraps round, and so counts as the coarsest. */
      if (sampling->layers & layers
          && (coarsest == NULL || sampling->interval - 1 > coarsest->interval - 1))
        coarsest = sampling;
    }
  return coarsest;
}

void
gb_catalog_name_location (GbCatalog *self, guint32 location, const GbSymbol *symbols, guint n)
{
  GbLocation *record = gb_catalog_location (self, location);

  n = MIN (n, GB_INLINE_LIMIT);
  record->first_symbol = n > 0 ? self->symbols->len : 0;
  record->n_symbols = n;
  g_array_append_vals (self->symbols, symbols, n);
}

void
gb_catalog_apply_symbols (GbCatalog *self, const GArray *late_symbols)
{
  guint32 previous = 0;

  for (guint i = 0; late_symbols != NULL && i < late_symbols->len; i++)
    {
      const GbLateSymbol *late = &g_array_index (late_symbols, GbLateSymbol, i);

      if (late->location == 0 || late->location >= self->locations->len)
        continue;
      if (late->location != previous)
        gb_catalog_name_location (self, late->location, &late->symbol, 1);
      else if (gb_catalog_location (self, previous)->n_symbols < GB_INLINE_LIMIT)
        {
          g_array_append_val (self->symbols, late->symbol);
          gb_catalog_location (self, previous)->n_symbols++;
        }
      previous = late->location;
    }
}
