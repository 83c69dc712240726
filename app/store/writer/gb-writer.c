/* gb-writer.c: naming, instants, and the spaces that blocks live in.
 *
 * Pairing is in gb-writer-blocks.c and gb-writer-ranges.c, inheriting in gb-writer-forks.c, the
 * ends of processes in gb-writer-ends.c, and warnings in gb-writer-warnings.c.
 */
#include "base/containers/gb-containers.h"
#include "base/containers/gb-memory.h"
#include "store/writer/gb-writer-private.h"

#include <string.h>

GbWriter *
gb_writer_new_bare (void)
{
  GbWriter *self = g_new0 (GbWriter, 1);

  self->epochs = gb_epochs_new ();
  self->catalog = gb_catalog_new ();
  self->allocators = gb_intern_new (self->catalog->allocators, offsetof (GbAllocator, name));
  self->modules = gb_intern_new (self->catalog->modules, sizeof (GbModule));
  self->stacks = gb_intern_new (self->catalog->stacks, sizeof (GbStackNode));
  self->holds = gb_intern_new (self->catalog->holds, sizeof (GbHold));
  self->traits = gb_intern_new (self->catalog->traits, sizeof (GbTraits));
  self->keys = gb_intern_new (self->catalog->keys, sizeof (GbKey));
  self->location_ids = gb_array_new_numbered (sizeof (GbLocationRecord));
  self->locations = gb_intern_new (self->location_ids, offsetof (GbLocationRecord, id));
  self->warnings = g_hash_table_new (NULL, NULL);
  self->gaps = gb_intern_new (self->catalog->gaps, offsetof (GbGap, count));
  self->space_records = gb_array_new_numbered (sizeof (GbSpaceRecord));
  self->spaces = gb_intern_new (self->space_records, offsetof (GbSpaceRecord, space));
  self->spaces_by_process = g_ptr_array_new_with_free_func ((GDestroyNotify) g_slist_free);
  g_ptr_array_add (self->spaces_by_process, NULL);
  self->lineage = gb_lineage_new ();
  self->key_cache = g_array_new (FALSE, TRUE, sizeof (GbKeyCache));
  self->released = g_array_new (FALSE, TRUE, sizeof (GbReleased));
  return self;
}

static GbWriter *
start (GbEncoder *encoder)
{
  GbWriter *self = encoder != NULL ? gb_writer_new_bare () : NULL;

  if (self != NULL)
    gb_ledger_init (&self->ledger, encoder);
  return self;
}

GbWriter *
gb_writer_new (const char *path, GError **error)
{
  return start (gb_encoder_new (path, error));
}

GbWriter *
gb_writer_new_growing (int fd, int journal, GError **error)
{
  return start (gb_encoder_new_growing (fd, journal, error));
}

gboolean
gb_writer_check (GbWriter *self, GError **error)
{
  return gb_encoder_check (self->ledger.encoder, error);
}

GbCatalog *
gb_writer_get_catalog (GbWriter *self)
{
  return self->catalog;
}

static void
index_records (GbIntern *index, const GArray *records)
{
  gsize size = g_array_get_element_size ((GArray *) records);

  /* Only a damaged catalog has a record twice. */
  for (guint i = 1; i < records->len && gb_intern_add (index, records->data + i * size) == i; i++)
    ;
}

void
gb_writer_adopt_catalog (GbWriter *self, const GbCatalog *other)
{
  index_records (self->allocators, other->allocators);
  index_records (self->modules, other->modules);
  index_records (self->traits, other->traits);
  index_records (self->gaps, other->gaps);
  index_records (self->holds, other->holds);
  gb_catalog_copy_records (self->catalog, other);
  g_ptr_array_set_size (self->spaces_by_process, other->processes->len);
  for (guint i = 1; i < other->warnings->len; i++)
    g_hash_table_insert (self->warnings,
                         GUINT_TO_POINTER (g_array_index (other->warnings, GbWarning, i).text),
                         GUINT_TO_POINTER (i));
}

/* ---- Naming */

static guint32
append (GArray *records, gconstpointer record)
{
  gb_array_push_bytes (records, record);
  return records->len - 1;
}

guint32
gb_writer_string (GbWriter *self, const char *text)
{
  return gb_strings_intern (self->catalog->strings, text, -1);
}

void
gb_writer_set_property (GbWriter *self, const char *name, const char *value)
{
  GArray *properties = self->catalog->properties;
  GbProperty property = { gb_writer_string (self, name), gb_writer_string (self, value) };
  guint at = 1;

  while (at < properties->len && g_array_index (properties, GbProperty, at).name != property.name)
    at++;
  g_array_set_size (properties, MAX (properties->len, at + 1));
  g_array_index (properties, GbProperty, at) = property;
}

guint32
gb_writer_add_process (GbWriter *self, guint32 pid, const char *name)
{
  g_ptr_array_add (self->spaces_by_process, NULL);
  return append (self->catalog->processes,
                 &(GbProcess){ .pid = pid, .name = gb_writer_string (self, name) });
}

guint32
gb_writer_add_thread (GbWriter *self, guint32 process, guint32 tid)
{
  GbThread record = { .tid = tid, .process = process };
  guint32 thread = gb_epochs_take_thread (self->epochs, process);

  if (thread == 0)
    return append (self->catalog->threads, &record);
  *gb_catalog_thread (self->catalog, thread) = record;
  if (thread < self->released->len)
    g_array_index (self->released, GbReleased, thread) = (GbReleased){ 0 };
  return thread;
}

guint32
gb_writer_allocator (GbWriter *self, guint32 process, guint32 number)
{
  return gb_intern_add (self->allocators, &(GbAllocator){ .process = process, .number = number });
}

guint32
gb_writer_module (GbWriter *self, const GbModule *module)
{
  return gb_intern_add (self->modules, module);
}

guint32
gb_writer_location (GbWriter *self, guint32 module, guint64 offset, gboolean exact)
{
  guint32 at = gb_intern_add (self->locations, &(GbLocationRecord){ offset, module, !!exact, 0 });
  GbLocationRecord *record = &g_array_index (self->location_ids, GbLocationRecord, at);

  if (record->id == 0)
    record->id = append (self->catalog->locations,
                         &(GbLocation){ .offset = offset, .module = module, .exact = !!exact });
  return record->id;
}

guint32
gb_writer_stack (GbWriter *self, guint32 parent, guint32 location)
{
  return gb_intern_add (self->stacks, &(GbStackNode){ parent, location });
}

guint32
gb_writer_traits (GbWriter *self, const GbTraits *traits)
{
  return gb_intern_add (self->traits, traits);
}

guint32
gb_writer_key (GbWriter *self, guint32 process, guint32 thread, guint32 stack, guint32 traits)
{
  return gb_intern_add (self->keys, &(GbKey){ process, thread, stack, traits });
}

guint32
gb_writer_vary_key (GbWriter *self, guint32 key, const GbTraits *traits)
{
  GbKey record = *gb_catalog_key (self->catalog, key);

  record.traits = gb_writer_traits (self, traits);
  return gb_intern_add (self->keys, &record);
}

guint32
gb_writer_add_location (GbWriter *self, guint32 module, guint64 offset, const GbSymbol *symbols,
                        guint n_symbols)
{
  guint32 id = append (self->catalog->locations, &(GbLocation){ offset, module });

  gb_catalog_name_location (self->catalog, id, symbols, n_symbols);
  return id;
}

guint32
gb_writer_add_stack (GbWriter *self, guint32 parent, guint32 location)
{
  return append (self->catalog->stacks, &(GbStackNode){ parent, location });
}

guint32
gb_writer_add_key (GbWriter *self, const GbKey *key)
{
  return append (self->catalog->keys, key);
}

/* ---- Time and instants */

void
gb_writer_set_time (GbWriter *self, gint64 time)
{
  gb_writer_move_time (self, time);
}

void
gb_writer_extend (GbWriter *self)
{
  gb_ledger_extend (&self->ledger);
}

void
gb_writer_row (GbWriter *self, GbLayer layer, guint32 key, guint64 address, guint64 size,
               guint64 count)
{
  GbEntry entry = {
    .end = GB_TICK_NEVER, .key = key, .address = address, .size = size, .metadata = count
  };

  if (!gb_ledger_admit (&self->ledger, GB_LAYER_IS_WEIGHTED (layer) && count >= GB_COUNT_LIMIT
                                           ? GB_SIZE_LIMIT
                                           : size))
    return;
  entry.start = gb_ledger_tick (&self->ledger);
  gb_ledger_enter (&self->ledger, layer, &entry);
}

void
gb_writer_event (GbWriter *self, guint32 key, guint64 address, guint64 size, guint64 metadata)
{
  if (gb_writer_get_traits (self, key)->event != 0)
    gb_writer_row (self, GB_LAYER_EVENTS, key, address, size, metadata);
}

void
gb_writer_mark (GbWriter *self, guint32 process, guint32 thread, const char *name)
{
  GbTraits traits = { .event = gb_writer_string (self, "Mark"),
                      .description = gb_writer_string (self, name) };
  guint32 key = gb_writer_key (self, process, thread, 0, gb_writer_traits (self, &traits));

  append (self->catalog->marks,
          &(GbMark){ self->ledger.time, traits.description ? traits.description : traits.event,
                     process });
  gb_writer_event (self, key, 0, 0, 0);
}

void
gb_writer_counter (GbWriter *self, guint32 key, guint64 value)
{
  GbSpace *space =
      gb_writer_get_space (self, GB_LAYER_COUNTERS, gb_catalog_key (self->catalog, key)->process,
                           gb_writer_get_traits (self, key)->kind);

  space->counter = value != 0 ? key : 0;
  gb_writer_row (self, GB_LAYER_COUNTERS, key, 0, value, 0);
}

/* ---- Spaces */

GbSpace *
gb_writer_get_space (GbWriter *self, GbLayer layer, guint32 process, guint64 which)
{
  guint32 at = gb_intern_add (self->spaces, &(GbSpaceRecord){ which, layer, process, NULL });
  GbSpaceRecord *record = &g_array_index (self->space_records, GbSpaceRecord, at);
  gpointer *list = &self->spaces_by_process->pdata[process];

  if (record->space == NULL)
    {
      record->space = g_new0 (GbSpace, 1);
      record->space->layer = layer;
      record->space->process = process;
      if (gb_layers[layer].pairing == GB_PAIRING_RANGE)
        record->space->spans = gb_range_map_new ();
      if (layer == GB_LAYER_COMMIT)
        record->space->runs = gb_range_map_new ();
      if (layer == GB_LAYER_CUSTOM)
        record->space->empty = gb_range_map_new ();
      *list = g_slist_prepend (*list, record->space);
    }
  return record->space;
}

void
gb_ending_add (GbEnding *self, const GbBlock *block, guint64 metadata)
{
  GbLedger *ledger = &self->writer->ledger;

  if (self->tick == 0)
    self->tick = self->ended_by == GB_ENDED_NEVER ? GB_TICK_NEVER : gb_ledger_tick (ledger);
  self->bytes += block->size;
  gb_ledger_enter (ledger, self->layer,
                   &(GbEntry){ block->start, self->tick, block->address, block->size, metadata,
                               block->key, self->free_key, self->ended_by });
}
