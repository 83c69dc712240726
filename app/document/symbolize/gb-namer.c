/* gb-namer.c: keeps the unnamed locations in a catalog of its own, and their names in a list. */
#include "document/symbolize/gb-namer.h"

#include "document/symbolize/gb-symbolize.h"
#include "import/capture/gb-capture-frames.h"

struct GbNamer
{
  char *trace;
  GbBinaries *binaries;
  GbCatalog *waiting; /* its locations are those from `n_named` on */
  GbStrings *strings; /* borrowed */
  guint n_named;
  GArray *names; /* GbLateSymbol */
  GPtrArray *warnings;
};

GbNamer *
gb_namer_new (const char *trace, GbBinaries *binaries)
{
  GbNamer *self = g_new (GbNamer, 1);

  *self = (GbNamer){ g_strdup (trace), binaries, gb_catalog_new (), .n_named = 1 };
  self->names = g_array_new (FALSE, FALSE, sizeof (GbLateSymbol));
  self->warnings = g_ptr_array_new_with_free_func (g_free);
  return self;
}

void
gb_namer_free (GbNamer *self)
{
  gb_catalog_free (self->waiting);
  g_array_unref (self->names);
  g_ptr_array_unref (self->warnings);
  g_free (self->trace);
  g_free (self);
}

void
gb_namer_take (GbNamer *self, const GbCatalog *catalog)
{
  GArray *modules = self->waiting->modules, *locations = self->waiting->locations;

  self->strings = catalog->strings;
  for (guint id = modules->len; id < catalog->modules->len; id++)
    g_array_append_vals (modules, gb_catalog_module (catalog, id), 1);
  for (guint id = self->n_named + locations->len - 1; id < catalog->locations->len; id++)
    {
      const GbLocation *location = gb_catalog_location (catalog, id);

      /* One that came with its names gets no others. */
      g_array_append_vals (locations, location->n_symbols == 0 ? location : &(GbLocation){ 0 }, 1);
    }
}

gboolean
gb_namer_run (GbNamer *self, GbProgress *progress, GCancellable *cancellable, GError **error)
{
  GbCatalog catalog = *self->waiting;
  g_auto (GStrv) warnings = NULL;

  if (catalog.locations->len == 1)
    return TRUE;
  catalog.strings = self->strings;
  warnings = gb_symbolize_elf (&catalog, self->trace, self->binaries, progress, cancellable, error);
  if (warnings == NULL)
    return FALSE;
  for (guint i = 0; warnings[i] != NULL; i++)
    if (!g_ptr_array_find_with_equal_func (self->warnings, warnings[i], g_str_equal, NULL))
      g_ptr_array_add (self->warnings, g_strdup (warnings[i]));
  for (guint id = 1; id < catalog.locations->len; id++, self->n_named++)
    {
      const GbLocation *location = gb_catalog_location (&catalog, id);
      const GbSymbol *symbols = gb_catalog_symbol (&catalog, location->first_symbol);

      for (guint i = 0; i < location->n_symbols; i++)
        g_array_append_vals (self->names, &(GbLateSymbol){ self->n_named, symbols[i] }, 1);
    }
  g_array_set_size (catalog.locations, 1);
  g_array_set_size (catalog.symbols, 1);
  return TRUE;
}

void
gb_namer_give (GbNamer *self, GbWriter *writer)
{
  gb_catalog_apply_symbols (gb_writer_get_catalog (writer), self->names);
  for (guint i = 0; i < self->warnings->len; i++)
    gb_writer_warn (writer, 0, "%s", (const char *) self->warnings->pdata[i]);
  gb_capture_trim_frames (gb_writer_get_catalog (writer));
}
