/* gb-etl-methods.c: a rundown lists every method of every process, and stacks pass through few.
 *
 * So names are kept as they were logged, and decoded when a frame first needs them.
 */
#include "import/etl/state/gb-etl-methods.h"

#include "base/containers/gb-containers.h"
#include "import/etl/state/gb-etl-payload.h"

#define METHOD_NAMES_OFFSET 36
#define MODULE_PATH_OFFSET 24

/* A method's namespace and name, or a module's path. */
typedef struct
{
  guint64 module; /* the runtime's id; first, so that it serves as a key */
  guint32 id;     /* the writer's location or string, once decoded */
  guint32 size;
  guint8 text[];
} Name;

struct GbEtlMethods
{
  GbRangeMap *code; /* values are indexes into `names` */
  GPtrArray *names;
  GHashTable *modules;
};

GbEtlMethods *
gb_etl_methods_new (void)
{
  GbEtlMethods *self = g_new (GbEtlMethods, 1);

  self->code = gb_range_map_new ();
  self->names = g_ptr_array_new_with_free_func (g_free);
  self->modules = g_hash_table_new_full (gb_hash_uint64, g_int64_equal, g_free, NULL);
  return self;
}

void
gb_etl_methods_free (GbEtlMethods *self)
{
  gb_range_map_free (self->code);
  g_ptr_array_unref (self->names);
  g_hash_table_unref (self->modules);
  g_free (self);
}

/* Copies the @n_strings at @offset. */
static Name *
name_new (guint64 module, const GbCursor *payload, gsize offset, guint n_strings)
{
  const guint8 *text = payload->data + offset;
  gsize size = 0;
  Name *name;

  for (; n_strings > 0 && offset + size + 2 <= payload->size; size += 2)
    n_strings -= (text[size] | text[size + 1]) == 0;
  name = g_malloc (sizeof *name + size);
  *name = (Name){ module, 0, size };
  memcpy (name->text, text, size);
  return name;
}

static gboolean
track_method (GbEtlMethods *self, const GbEtlRecord *record, gboolean backwards)
{
  GbCursor payload = gb_etl_record_read (record);
  GbSpan span = { .value = { self->names->len } };
  const GbSpan *known;
  guint64 module;

  gb_cursor_seek (&payload, 8);
  module = gb_cursor_u64 (&payload);
  span.begin = gb_cursor_u64 (&payload);
  span.end = span.begin + gb_cursor_u32 (&payload);
  if (payload.size <= METHOD_NAMES_OFFSET || span.end <= span.begin)
    return FALSE;

  known = gb_range_map_next (self->code, span.begin);
  if (known != NULL && known->begin < span.end)
    {
      if (record->hook == GB_ETL_METHOD_RUNDOWN && !backwards)
        return FALSE;
      gb_range_map_remove (self->code, span.begin, span.end, NULL, NULL);
    }
  if (record->hook != (backwards ? GB_ETL_METHOD_LOAD : GB_ETL_METHOD_UNLOAD))
    {
      g_ptr_array_add (self->names, name_new (module, &payload, METHOD_NAMES_OFFSET, 2));
      gb_range_map_insert (self->code, &span);
    }
  return TRUE;
}

gboolean
gb_etl_methods_track (GbEtlMethods *self, const GbEtlRecord *record, gboolean backwards)
{
  GbCursor payload = gb_etl_record_read (record);

  if (record->hook != GB_ETL_ASSEMBLY_MODULE)
    return track_method (self, record, backwards);
  if (payload.size > MODULE_PATH_OFFSET)
    g_hash_table_add (self->modules,
                      name_new (gb_cursor_u64 (&payload), &payload, MODULE_PATH_OFFSET, 1));
  return FALSE;
}

static guint32
get_assembly_path (GbEtlMethods *self, GbWriter *writer, guint64 id)
{
  Name *module = g_hash_table_lookup (self->modules, &id);

  if (module != NULL && module->id == 0)
    module->id = gb_etl_read_wide_string (&(GbCursor){ module->text, module->size }, writer);
  return module != NULL ? module->id : 0;
}

static guint32
add_location (GbWriter *writer, const Name *method, guint32 path, guint64 address)
{
  GbCursor text = gb_cursor_make (method->text, method->size);
  g_autofree char *owner = gb_etl_dup_wide_string (&text);
  g_autofree char *member = gb_etl_dup_wide_string (&text);
  g_autofree char *function = g_strconcat (owner, *owner != '\0' ? "." : "", member, NULL);
  GbSymbol symbol = { gb_writer_string (writer, function) };
  guint32 module = path != 0 ? gb_writer_module (writer, &(GbModule){ GB_MODULE_NAMED, path }) : 0;

  return symbol.function != 0 ? gb_writer_add_location (writer, module, address, &symbol, 1) : 0;
}

guint32
gb_etl_methods_locate (GbEtlMethods *self, GbWriter *writer, guint64 address, guint32 image_path)
{
  const GbSpan *span = gb_range_map_find (self->code, address);
  Name *method = span != NULL ? self->names->pdata[span->value[0]] : NULL;

  if (method != NULL && method->id == 0)
    method->id = add_location (
        writer, method, image_path ? image_path : get_assembly_path (self, writer, method->module),
        span->begin);
  return method != NULL ? method->id : 0;
}
