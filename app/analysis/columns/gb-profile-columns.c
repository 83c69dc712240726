/* gb-profile-columns.c: the getters of a profile's measures, and its labels as columns. */
#include "analysis/columns/gb-profile-columns-private.h"

#include "analysis/trace/gb-sums-internal.h"

#define PREFIX "label_"

void
gb_sums_prepare (GbGetter *self)
{
  self->sums = gb_trace_get_sums (self->trace, self->info->sum);
}

gint64
gb_sums_get (const GbGetter *self, const GbKey *key, guint variant)
{
  guint32 profile = gb_catalog_traits (self->catalog, key->traits)->profile;

  if (!(gb_catalog_profile (self->catalog, profile)->measures & GB_MEASURE_BIT (self->info->sum)))
    return GB_ABSENT;
  return self->sums != NULL ? self->sums[key - gb_catalog_key (self->catalog, 0)] : 0;
}

/* The key may stand in for @count samples with equal figures. */
gint64
gb_sums_measure (const GbGetter *self, const GbKey *key, guint variant, gint64 count, gint64 size)
{
  gint64 value = gb_sums_get (self, key, variant);

  return value == GB_ABSENT ? GB_ABSENT : (gint64) ((guint64) value * (guint64) count);
}

char *
gb_label_dup_word (const char *name)
{
  char *word = g_ascii_strdown (name, -1);

  for (char *c = word; *c != '\0'; c++)
    if (!g_ascii_isalnum (*c) && (guchar) *c < 0x80)
      *c = '_';
  return word;
}

static void
find_label (GbGetter *self)
{
  const char *id = self->info->column.id;

  for (const guint32 *name = gb_trace_get_label_names (self->trace); *name != 0; name++)
    {
      g_autofree char *word = gb_label_dup_word (gb_catalog_string (self->catalog, *name));

      if (g_str_equal (id, word)
          || (self->strings[0] == 0 && g_str_has_prefix (id, PREFIX)
              && g_str_equal (id + strlen (PREFIX), word)))
        self->strings[0] = *name;
    }
}

static gint64
get_label (const GbGetter *self, const GbKey *key, guint variant)
{
  guint32 at = gb_catalog_traits (self->catalog, key->traits)->label;

  for (; at != 0; at = gb_catalog_label (self->catalog, at)->previous)
    if (gb_catalog_label (self->catalog, at)->name == self->strings[0])
      return gb_catalog_label (self->catalog, at)->value;
  return GB_ABSENT;
}

static gint64
get_size_label (const GbGetter *self, const GbKey *key, guint variant)
{
  gint64 value = get_label (self, key, variant), size;

  return value != GB_ABSENT
                 && g_ascii_string_to_signed (gb_catalog_string (self->catalog, value), 10, 0,
                                              GB_SIZE_LIMIT, &size, NULL)
             ? size
             : GB_ABSENT;
}

const GbColumnInfo *
gb_label_get_column (const char *id)
{
  static const char *const sizes[] = { "bytes", "request", "alignment", NULL };
  static GHashTable *columns;
  static GMutex lock;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  gboolean is_size = g_strv_contains (sizes, id);
  GbColumnInfo *info;

  if (columns == NULL)
    columns = g_hash_table_new (g_str_hash, g_str_equal);
  if ((info = g_hash_table_lookup (columns, id)) != NULL)
    return info;
  info = g_new (GbColumnInfo, 1);
  id = g_strdup (id);
  *info = (GbColumnInfo){
    { id, id, N_ ("A label that the profile gives its samples."),
      is_size ? GB_TYPE_BYTES : GB_TYPE_TEXT },
    .role = GB_COLUMN_LABEL,
    .source = GB_FROM_KEY,
    .prepare = find_label,
    .at = is_size ? get_size_label : get_label,
  };
  g_hash_table_insert (columns, (gpointer) id, info);
  return info;
}
