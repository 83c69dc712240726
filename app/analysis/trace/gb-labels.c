/* gb-labels.c: names for what a trace stores as numbers. */
#include "analysis/trace/gb-labels-internal.h"

static gpointer
label_allocators (GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  guint32 *labels = g_new0 (guint32, catalog->allocators->len);

  for (guint i = 1; i < catalog->allocators->len; i++)
    {
      const GbAllocator *allocator = gb_catalog_allocator (catalog, i);
      g_autofree char *number = g_strdup_printf ("%u", allocator->number);

      labels[i] = allocator->name ?: gb_trace_intern (trace, number);
    }
  return labels;
}

const guint32 *
gb_trace_get_allocator_labels (GbTrace *trace)
{
  static const GbDerivation labels = { label_allocators, g_free };

  return gb_trace_derive (trace, &labels);
}

static char *
format_flags (guint32 flags)
{
  static const struct
  {
    guint32 bit;
    const char *name;
  } known[] = {
    { GB_MEM_RESERVE, "RESERVE" },   { GB_MEM_COMMIT, "COMMIT" },   { GB_MEM_DECOMMIT, "DECOMMIT" },
    { GB_MEM_RELEASE, "RELEASE" },   { 0x80000, "RESET" },          { 0x100000, "TOP_DOWN" },
    { 0x200000, "WRITE_WATCH" },     { 0x400000, "PHYSICAL" },      { 0x800000, "ROTATE" },
    { GB_MEM_GRAPHICS, "GRAPHICS" }, { 0x20000000, "LARGE_PAGES" }, { GB_MEM_TITLE, "TITLE" },
  };
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (known); i++)
    if (flags & known[i].bit)
      {
        g_string_append_printf (text, "%s ", known[i].name);
        flags &= ~known[i].bit;
      }
  if (flags != 0)
    g_string_append_printf (text, "0x%x", flags);
  return g_strchomp (g_string_free (text, FALSE));
}

static gpointer
label_flags (GbTrace *trace)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  guint32 *labels = g_new0 (guint32, catalog->traits->len);

  for (guint i = 1; i < catalog->traits->len; i++)
    {
      const GbTraits *traits = gb_catalog_traits (catalog, i);
      g_autofree char *text =
          traits->flag_names == 0 && traits->flags != 0 ? format_flags (traits->flags) : NULL;

      labels[i] = text != NULL ? gb_trace_intern (trace, text) : traits->flag_names;
    }
  return labels;
}

const guint32 *
gb_trace_get_flag_labels (GbTrace *trace)
{
  static const GbDerivation labels = { label_flags, g_free };

  return gb_trace_derive (trace, &labels);
}
