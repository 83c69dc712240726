/* gb-trace.c: a store as queries see it, and the keeper of all that is derived from it. */
#include "analysis/trace/gb-trace-internal.h"

#include "analysis/schema/gb-table-internal.h"
#include "base/gb-effort.h"
#include "base/gb-units.h"
#include "store/gb-reader.h"

typedef struct
{
  const GbDerivation *derivation;
  gpointer value; /* under g_once */
} Derived;

struct GbTrace
{
  GbStore *store;
  GbCatalog catalog; /* the store's, but with its own locations and symbols if some came late */
  GbTraceOptions options;
  GbProcessNames *process_names;
  GPtrArray *tables; /* those with rows */
  gboolean has_scan;

  GMutex lock;
  GSList *derived;
};

static void
name_processes (GbTrace *self)
{
  self->process_names = g_new0 (GbProcessNames, self->catalog.processes->len);
  for (guint i = 1; i < self->catalog.processes->len; i++)
    {
      const GbProcess *process = gb_catalog_process (&self->catalog, i);
      guint32 name = process->name ?: gb_trace_intern (self, "Unknown");
      g_autofree char *label =
          g_strdup_printf ("%s (%u)", gb_trace_string (self, name), process->pid);

      self->process_names[i] =
          (GbProcessNames){ process->pid != GB_NO_ID ? gb_trace_intern (self, label) : name, name };
    }
}

static gboolean
has_rows (GbTrace *self, const GbTableInfo *table)
{
  gboolean found = gb_store_get_groups (self->store, table->layer)->len > 0;
  gboolean may_list = FALSE;

  for (guint layer = 0; table->has_block_events && layer < GB_N_LAYERS; layer++)
    found |= GB_LAYER_HAS_BLOCK_EVENTS (layer) && gb_store_get_groups (self->store, layer)->len > 0;
  if (!found || table->lists == NULL)
    return found;

  /* Traits are few and keys are many. */
  for (guint i = 1; !may_list && i < self->catalog.traits->len; i++)
    may_list = table->lists (&self->catalog, gb_catalog_traits (&self->catalog, i));
  for (guint key = 1; may_list && key < self->catalog.keys->len; key++)
    if (gb_table_lists_key (table, &self->catalog, key))
      return TRUE;
  return FALSE;
}

GbTrace *
gb_trace_new (GbStore *store, const GbTraceOptions *options)
{
  GbTrace *self = g_atomic_rc_box_new0 (GbTrace);

  g_mutex_init (&self->lock);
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
  self->options.mine = options != NULL ? g_strdupv (options->mine) : NULL;
  self->options.not_mine = options != NULL ? g_strdupv (options->not_mine) : NULL;

  name_processes (self);
  for (guint i = 1; i < self->catalog.processes->len; i++)
    self->has_scan |= gb_catalog_process (&self->catalog, i)->scan == GB_SCAN_DONE;
  self->tables = g_ptr_array_new ();
  for (const GbTable *const *table = gb_table_list (); *table != NULL; table++)
    if (has_rows (self, gb_table_info (*table)))
      g_ptr_array_add (self->tables, (gpointer) *table);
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
derived_free (gpointer data)
{
  Derived *derived = data;

  if (derived->value != NULL)
    derived->derivation->free (derived->value);
  g_free (derived);
}

static void
trace_clear (gpointer data)
{
  GbTrace *self = data;

  g_slist_free_full (self->derived, derived_free);
  g_ptr_array_unref (self->tables);
  g_free (self->process_names);
  if (self->options.late_symbols != NULL)
    {
      g_array_unref (self->catalog.locations);
      g_array_unref (self->catalog.symbols);
      g_array_unref (self->options.late_symbols);
    }
  g_clear_pointer (&self->options.stack_tags, gb_stack_rules_unref);
  g_clear_pointer (&self->options.suppressions, gb_stack_rules_unref);
  g_strfreev (self->options.mine);
  g_strfreev (self->options.not_mine);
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
gb_trace_get_kept_from (GbTrace *self)
{
  return gb_store_get_kept_from (self->store);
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
  return gb_trace_string (self, self->process_names[process].label);
}

gboolean
gb_trace_has_table (GbTrace *self, const GbTable *table)
{
  return g_ptr_array_find (self->tables, table, NULL);
}

gboolean
gb_trace_has_scan (GbTrace *self)
{
  return self->has_scan;
}

const GbTraceOptions *
gb_trace_get_options (GbTrace *self)
{
  return &self->options;
}

const GbProcessNames *
gb_trace_get_process_names (GbTrace *self, guint32 process)
{
  return &self->process_names[process];
}

static Derived *
find_derived (GbTrace *self, const GbDerivation *derivation)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Derived *derived;

  for (GSList *link = self->derived; link != NULL; link = link->next)
    if ((derived = link->data)->derivation == derivation)
      return derived;
  derived = g_new0 (Derived, 1);
  derived->derivation = derivation;
  self->derived = g_slist_append (self->derived, derived);
  return derived;
}

gpointer
gb_trace_derive (GbTrace *self, const GbDerivation *derivation)
{
  Derived *derived = find_derived (self, derivation);

  if (g_once_init_enter (&derived->value))
    {
      G_GNUC_UNUSED g_auto (GbEffort) effort = gb_effort_begin (1);

      g_once_init_leave (&derived->value, derivation->make (self));
    }
  return derived->value;
}

gboolean
gb_trace_has_derived (GbTrace *self, const GbDerivation *derivation)
{
  return g_atomic_pointer_get (&find_derived (self, derivation)->value) != NULL;
}
