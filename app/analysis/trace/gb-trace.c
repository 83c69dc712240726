/* gb-trace.c: a store as queries see it: its labels, and which tables it fills. */
#include "analysis/scan/gb-facts.h"
#include "analysis/trace/gb-trace-private.h"
#include "base/gb-units.h"

#define KEPT_FACTS 2 /* a table's and its graph's; each can take tens of megabytes */
#define KEPT_PEAKS 32

static guint32
intern_taking (GbTrace *self, char *text)
{
  g_autofree char *owned = text;

  return gb_trace_intern (self, owned);
}

static void
label_processes (GbTrace *self)
{
  guint n = self->catalog.processes->len;

  self->process_labels = g_new0 (guint32, n);
  self->process_names = g_new0 (guint32, n);
  for (guint i = 1; i < n; i++)
    {
      const GbProcess *process = gb_catalog_process (&self->catalog, i);
      guint32 name = process->name ? process->name : gb_trace_intern (self, "Unknown");

      self->process_names[i] = self->process_labels[i] = name;
      if (process->pid != GB_NO_ID)
        self->process_labels[i] = intern_taking (
            self, g_strdup_printf ("%s (%u)", gb_trace_string (self, name), process->pid));
    }
}

static void
label_allocators (GbTrace *self)
{
  self->allocator_labels = g_new0 (guint32, self->catalog.allocators->len);
  for (guint i = 1; i < self->catalog.allocators->len; i++)
    {
      const GbAllocator *allocator = gb_catalog_allocator (&self->catalog, i);

      self->allocator_labels[i] =
          allocator->name ? allocator->name
                          : intern_taking (self, g_strdup_printf ("%u", allocator->number));
    }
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

static void
label_flags (GbTrace *self)
{
  self->flag_labels = g_new0 (guint32, self->catalog.traits->len);
  for (guint i = 1; i < self->catalog.traits->len; i++)
    {
      const GbTraits *traits = gb_catalog_traits (&self->catalog, i);

      if (traits->flag_names != 0 || traits->flags == 0)
        self->flag_labels[i] = traits->flag_names;
      else
        self->flag_labels[i] = intern_taking (self, format_flags (traits->flags));
    }
}

static gboolean
is_fault (GbTrace *self, guint32 traits)
{
  const char *event = gb_trace_string (self, gb_catalog_traits (&self->catalog, traits)->event);

  return event != NULL && (g_str_equal (event, "HardFault") || g_str_equal (event, "PageFault"));
}

gboolean
gb_trace_lists_key (GbTrace *self, GbTableId table, guint32 key)
{
  const GbKey *record = gb_catalog_key (&self->catalog, key);

  if (table == GB_TABLE_FAULTS)
    return is_fault (self, record->traits);
  if (table == GB_TABLE_STACK_COUNTS && record->stack == 0)
    return FALSE;
  return (table != GB_TABLE_EVENTS && table != GB_TABLE_STACK_COUNTS)
         || gb_catalog_traits (&self->catalog, record->traits)->event != 0;
}

static gboolean
find_rows (GbTrace *self, const GbTableInfo *info)
{
  gboolean stored = gb_store_get_groups (self->store, info->layer)->len > 0;

  for (guint layer = 0; info->has_block_events && layer < GB_N_LAYERS; layer++)
    stored |=
        GB_LAYER_HAS_BLOCK_EVENTS (layer) && gb_store_get_groups (self->store, layer)->len > 0;
  if (!stored || info->layer != GB_LAYER_EVENTS)
    return stored;

  for (guint i = 1; info->id == GB_TABLE_FAULTS && i < self->catalog.traits->len; i++)
    if (is_fault (self, i))
      return TRUE;
  for (guint key = 1; info->id != GB_TABLE_FAULTS && key < self->catalog.keys->len; key++)
    if (gb_trace_lists_key (self, info->id, key))
      return TRUE;
  return FALSE;
}

GbTrace *
gb_trace_new (GbStore *store, const GbTraceOptions *options)
{
  GbTrace *self = g_atomic_rc_box_new0 (GbTrace);

  g_mutex_init (&self->lock);
  self->facts = gb_memo_new (KEPT_FACTS, (GDestroyNotify) gb_facts_unref);
  self->peaks = gb_memo_new (KEPT_PEAKS, g_atomic_rc_box_release);
  self->store = gb_store_ref (store);
  self->catalog = *gb_store_get_catalog (store);
  if (options != NULL && options->late_symbols != NULL)
    {
      self->catalog.locations = g_array_copy (self->catalog.locations);
      self->catalog.symbols = g_array_copy (self->catalog.symbols);
      self->options.late_symbols = g_array_ref (options->late_symbols);
      gb_catalog_apply_symbols (&self->catalog, options->late_symbols);
    }
  if (options != NULL && options->stack_tags != NULL)
    self->options.stack_tags = g_atomic_rc_box_acquire (options->stack_tags);
  if (options != NULL && options->suppressions != NULL)
    self->options.suppressions = g_atomic_rc_box_acquire (options->suppressions);

  self->title = gb_trace_intern (self, "Title");
  self->legacy = gb_trace_intern (self, "Legacy");
  label_processes (self);
  label_allocators (self);
  label_flags (self);
  for (guint id = 0; id < GB_N_TABLES; id++)
    self->has_table[id] = find_rows (self, gb_table_info (gb_table_get (id)));
  return self;
}

GbTrace *
gb_trace_ref (GbTrace *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
gb_stack_rules_unref (GbStackRules *self)
{
  g_atomic_rc_box_release_full (self, self->clear);
}

static void
trace_clear (gpointer data)
{
  GbTrace *self = data;

  gb_memo_free (self->facts);
  gb_memo_free (self->peaks);
  for (guint i = 0; i < GB_N_STACK_FACTS; i++)
    g_free (self->stack_facts[i]);
  for (guint i = 0; i < G_N_ELEMENTS (self->trees); i++)
    g_clear_pointer (&self->trees[i], gb_tree_free);
  g_clear_pointer (&self->frames, gb_frame_table_free);
  g_clear_pointer (&self->aligned, gb_trace_unref);
  g_clear_pointer (&self->aligned_with, gb_store_unref);
  g_free (self->process_labels);
  g_free (self->process_names);
  g_free (self->allocator_labels);
  g_free (self->flag_labels);
  if (self->options.late_symbols != NULL)
    {
      g_array_unref (self->catalog.locations);
      g_array_unref (self->catalog.symbols);
      g_array_unref (self->options.late_symbols);
    }
  g_clear_pointer (&self->options.stack_tags, gb_stack_rules_unref);
  g_clear_pointer (&self->options.suppressions, gb_stack_rules_unref);
  gb_store_unref (self->store);
  g_mutex_clear (&self->lock);
}

void
gb_trace_unref (GbTrace *self)
{
  g_atomic_rc_box_release_full (self, trace_clear);
}

GbStore *
gb_trace_get_store (GbTrace *self)
{
  return self->store;
}

const GbCatalog *
gb_trace_get_catalog (GbTrace *self)
{
  return &self->catalog;
}

gint64
gb_trace_get_duration (GbTrace *self)
{
  return gb_store_get_duration (self->store);
}

gint64
gb_trace_get_time_scale (GbTrace *self)
{
  return gb_catalog_get_property (&self->catalog, GB_PROPERTY_TIME_UNIT) ? 1 : GB_SECOND;
}

const char *
gb_trace_get_time_unit (GbTrace *self)
{
  const char *unit = gb_catalog_get_property (&self->catalog, GB_PROPERTY_TIME_UNIT);

  return unit ? unit : "s";
}

const char *
gb_trace_get_process_label (GbTrace *self, guint32 process)
{
  return gb_trace_string (self, self->process_labels[process]);
}

gboolean
gb_trace_has_table (GbTrace *self, const GbTable *table)
{
  return self->has_table[gb_table_info (table)->id];
}
