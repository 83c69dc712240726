/* gb-getter.c: the value of each column, from keys, variants and rows. */
#include "analysis/scan/gb-getter.h"

#include "base/containers/gb-sort.h"
#include "base/gb-simd.h"
#include "base/gb-units.h"

#define SIGN ((guint64) 1 << 63)
#define N_SIZE_CLASSES 46 /* class c holds sizes up to 8 << c, and class 0 only 0 */

static const char *const types[] = { "AOFO", "AIFO", "AOFI", "AIFI" };
static const char *const impacts[] = { "Impacting", "Persistent", "Transient" };
static const char *const endings[] = { "free", "overwritten", "exit", "never" };

GbGetter
gb_getter_make (GbTrace *trace, const GbColumnInfo *info)
{
  GbGetter self = { info, trace };

  switch (info->id)
    {
    case GB_COLUMN_FUNCTION:
    case GB_COLUMN_MODULE:
      self.frames = gb_trace_get_frames (trace);
      break;
    case GB_COLUMN_STACK_TAG:
      self.stack_facts = gb_trace_get_stack_facts (trace, GB_STACK_TAG);
      break;
    case GB_COLUMN_MEMORY_CLASS:
      self.stack_facts = gb_trace_get_stack_facts (trace, GB_STACK_IS_TITLE);
      break;
    case GB_COLUMN_DRIVER:
      self.stack_facts = gb_trace_get_stack_facts (trace, GB_STACK_DRIVER);
      break;
    case GB_COLUMN_LEAKED:
      self.stack_facts = gb_trace_get_stack_facts (trace, GB_STACK_IS_SUPPRESSED);
      break;
    case GB_COLUMN_ADDRESS:
      self.needs = GB_PART_BIT (GB_PART_ADDRESS);
      break;
    case GB_COLUMN_METADATA:
      self.needs = GB_PART_BIT (GB_PART_METADATA);
      break;
    case GB_COLUMN_TIME:
    case GB_COLUMN_START:
      self.needs = GB_NEED_START_TIMES;
      break;
    case GB_COLUMN_END:
      self.needs = GB_NEED_END_TIMES;
      break;
    case GB_COLUMN_LIFETIME:
      self.needs = GB_NEED_START_TIMES | GB_NEED_END_TIMES;
      break;
    default:
      break;
    }
  if (info->source == GB_FROM_FREE_KEY)
    self.needs = GB_PART_BIT (GB_PART_FREE_KEY);
  if (info->source == GB_FROM_MEASURE || info->id == GB_COLUMN_SIZE_CLASS)
    self.needs = GB_PART_BIT (GB_PART_SIZE);
  return self;
}

static inline gint64
unless_zero (guint64 value)
{
  return value != 0 ? (gint64) value : GB_ABSENT;
}

static const GbFrameName *
innermost_frame (const GbGetter *self, guint32 stack)
{
  guint32 location = gb_catalog_stack (&self->trace->catalog, stack)->location;
  guint32 frame = self->frames->frames[self->frames->of_location[location + 1] - 1];

  return gb_frame_name (self->frames, stack != 0 ? frame : 0);
}

static gboolean
is_title (const GbGetter *self, const GbKey *key, const GbTraits *traits)
{
  const char *usage = gb_trace_string (self->trace, traits->category);

  return (usage == NULL || g_str_equal (usage, GB_USAGE_COMMITS))
         && (traits->flags & (GB_MEM_TITLE | GB_MEM_GRAPHICS) || self->stack_facts[key->stack]);
}

/* The string, or 0, of a text column from the key. */
static guint32
string_at (const GbGetter *self, const GbKey *key)
{
  GbTrace *trace = self->trace;
  const GbTraits *traits = gb_catalog_traits (&trace->catalog, key->traits);

  /* clang-format off */
  switch (self->info->id)
    {
    case GB_COLUMN_PROCESS:      return trace->process_labels[key->process];
    case GB_COLUMN_PROCESS_NAME: return trace->process_names[key->process];
    case GB_COLUMN_THREAD_NAME:  return gb_catalog_thread (&trace->catalog, key->thread)->name;
    case GB_COLUMN_FUNCTION:     return innermost_frame (self, key->stack)->function;
    case GB_COLUMN_MODULE:       return innermost_frame (self, key->stack)->module;
    case GB_COLUMN_STACK_TAG:    return self->stack_facts ? self->stack_facts[key->stack] : 0;
    case GB_COLUMN_EVENT:        return traits->event;
    case GB_COLUMN_FLAGS:        return trace->flag_labels[key->traits];
    case GB_COLUMN_MEMORY_CLASS: return is_title (self, key, traits) ? trace->title : trace->legacy;
    case GB_COLUMN_ALLOCATOR:    return trace->allocator_labels[traits->allocator];
    case GB_COLUMN_TAG:          return traits->tag;
    case GB_COLUMN_PAGED:        return traits->paged;
    case GB_COLUMN_DRIVER:       return traits->driver ? traits->driver : self->stack_facts[key->stack];
    case GB_COLUMN_PATH:         return traits->path;
    case GB_COLUMN_KIND:
    case GB_COLUMN_COUNTER:      return traits->kind;
    case GB_COLUMN_DETAIL:       return traits->detail;
    case GB_COLUMN_SNAPSHOT:     return traits->snapshot;
    case GB_COLUMN_MM_LIST:      return traits->mm_list;
    case GB_COLUMN_USAGE:
    case GB_COLUMN_CATEGORY:     return traits->category;
    default:                     return traits->description;
    }
  /* clang-format on */
}

gint64
gb_getter_at (const GbGetter *self, guint32 key, guint variant)
{
  const GbCatalog *catalog = &self->trace->catalog;
  const GbKey *record = gb_catalog_key (catalog, key);
  guint type = variant >> GB_FLAG_BITS & 3;
  guint32 id;

  switch (self->info->id)
    {
    case GB_COLUMN_STACK:
    case GB_COLUMN_FREE_STACK:
      return self->stacks->of_stack[record->stack];
    case GB_COLUMN_OTHER_STACK:
      return self->stacks->of_stack[gb_catalog_traits (catalog, record->traits)->other_stack];
    case GB_COLUMN_SITE:
      return record->stack;
    case GB_COLUMN_PID:
      id = gb_catalog_process (catalog, record->process)->pid;
      return record->process != 0 && id != GB_NO_ID ? id : GB_ABSENT;
    case GB_COLUMN_THREAD:
    case GB_COLUMN_FREE_THREAD:
      id = gb_catalog_thread (catalog, record->thread)->tid;
      return record->thread != 0 && id != GB_NO_ID ? id : GB_ABSENT;
    case GB_COLUMN_HEAP:
      return unless_zero (gb_catalog_traits (catalog, record->traits)->heap);
    case GB_COLUMN_TYPE:
      return type;
    case GB_COLUMN_IMPACT:
      return type == 0 ? 1 : type == 3 ? 2 : 0;
    case GB_COLUMN_ENDED_BY:
      return variant & GB_FLAG_ENDED_BY;
    default:
      return unless_zero (string_at (self, record));
    }
}

static void
fill_from_rows (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  const GbCatalog *catalog = &self->trace->catalog;
  guint n = rows->n;

  switch (self->info->id)
    {
    case GB_COLUMN_ADDRESS:
      for (guint i = 0; i < n; i++)
        values[i] = unless_zero (rows->addresses[i]);
      break;
    case GB_COLUMN_METADATA:
      for (guint i = 0; i < n; i++)
        values[i] =
            gb_catalog_traits (catalog, gb_catalog_key (catalog, rows->keys[i])->traits)->allocator
                ? (gint64) rows->metadata[i]
                : GB_ABSENT;
      break;
    case GB_COLUMN_SIZE_CLASS:
      for (guint i = 0; i < n; i++)
        values[i] = rows->sizes[i] ? 61 - __builtin_clzll ((rows->sizes[i] - 1) | 15) : 0;
      break;
    case GB_COLUMN_END:
      for (guint i = 0; i < n; i++)
        values[i] = rows->ends[i] == GB_TICK_NEVER ? GB_ABSENT : rows->end_times[i];
      break;
    case GB_COLUMN_LIFETIME:
      for (guint i = 0; i < n; i++)
        values[i] =
            rows->ends[i] == GB_TICK_NEVER ? GB_ABSENT : rows->end_times[i] - rows->start_times[i];
      break;
    default:
      memcpy (values, rows->start_times, n * sizeof *values);
    }
}

void
gb_getter_fill (const GbGetter *self, const GbRows *rows, gint64 *values)
{
  const guint64 *keys = self->info->source == GB_FROM_FREE_KEY ? rows->free_keys : rows->keys;

  if (self->info->source == GB_FROM_ROW)
    fill_from_rows (self, rows, values);
  else if (self->info->id == GB_COLUMN_SIZE)
    memcpy (values, rows->sizes, rows->n * sizeof *values);
  else if (self->info->source == GB_FROM_MEASURE)
    for (guint i = 0; i < rows->n; i++)
      values[i] = gb_getter_measure (self, keys[i], rows->variants[i],
                                     rows->counts ? rows->counts[i] : 1, rows->sizes[i]);
  else
    for (guint i = 0; i < rows->n; i++)
      values[i] =
          rows->variants[i] == GB_DROPPED ? 0 : gb_getter_at (self, keys[i], rows->variants[i]);
}

static const char *
name_size_class (guint class)
{
  static const char *const units[] = { "B", "KB", "MB", "GB", "TB" };
  static char names[N_SIZE_CLASSES][24];
  static gsize filled;

  if (g_once_init_enter (&filled))
    {
      g_strlcpy (names[0], "0 B", sizeof names[0]);
      g_strlcpy (names[1], "1-16 B", sizeof names[1]);
      for (guint c = 2, bits = 4; c < N_SIZE_CLASSES; c++, bits++)
        g_snprintf (names[c], sizeof names[c], "%u-%u %s", (1u << bits % 10) + (bits < 10),
                    2u << bits % 10, units[bits / 10]);
      g_once_init_leave (&filled, 1);
    }
  return class < N_SIZE_CLASSES ? names[class] : NULL;
}

gboolean
gb_getter_is_enumeration (const GbGetter *self)
{
  return self->info->source == GB_FROM_VARIANT || self->info->id == GB_COLUMN_SIZE_CLASS;
}

const char *
gb_getter_get_text (const GbGetter *self, gint64 value)
{
  switch (self->info->id)
    {
    case GB_COLUMN_TYPE:
      return types[value];
    case GB_COLUMN_IMPACT:
      return impacts[value];
    case GB_COLUMN_ENDED_BY:
      return endings[value];
    case GB_COLUMN_SIZE_CLASS:
      return name_size_class (value);
    default:
      return gb_trace_string (self->trace, value);
    }
}

GbValue
gb_getter_get_value (const GbGetter *self, gint64 value, GPtrArray *frames)
{
  GbValue result = { .type = self->info->column.type, .absent = value == GB_ABSENT };

  if (result.absent)
    return result;
  if (result.type == GB_TYPE_STACK)
    {
      gb_stacks_list_labels (self->stacks, value, frames);
      result.frames = (const char *const *) frames->pdata;
      result.n_frames = frames->len;
    }
  else if (result.type == GB_TYPE_TEXT)
    result.text = gb_getter_get_text (self, value);
  /* A size class sorts by its number. */
  if (result.type > GB_TYPE_STACK || result.type == GB_TYPE_LABEL
      || self->info->id == GB_COLUMN_SIZE_CLASS)
    result.number = value;
  return result;
}

static inline guint64
order_of (GbType type, gint64 value)
{
  if (value == GB_ABSENT)
    return G_MAXUINT64;
  if (type >= GB_TYPE_COUNT)
    return (guint64) value ^ SIGN;
  /* Unsigned values close the gap that GB_ABSENT leaves, so that the largest is not taken for it.
   */
  return (guint64) value - ((guint64) value > (guint64) GB_ABSENT);
}

guint64
gb_order_of (GbType type, gint64 value)
{
  return order_of (type, value);
}

GB_VECTORIZED static void
order_all (GbType type, gint64 *values, gsize n)
{
  for (gsize i = 0; i < n; i++)
    values[i] = order_of (type, values[i]);
}

void
gb_order_all (GbType type, gint64 *values, gsize n)
{
  order_all (type, values, n);
}

gint64
gb_order_to_value (GbType type, guint64 order)
{
  return (gint64) (type >= GB_TYPE_COUNT ? order ^ SIGN : order + (order >= (guint64) GB_ABSENT));
}

int
gb_value_compare (const GbValue *a, const GbValue *b)
{
  guint64 left = gb_order_of (a->type, a->absent ? GB_ABSENT : a->number);
  guint64 right = gb_order_of (b->type, b->absent ? GB_ABSENT : b->number);

  if (left != right || a->absent)
    return (left > right) - (left < right);
  if (a->type == GB_TYPE_TEXT)
    return gb_compare_naturally (a->text, b->text);
  for (guint i = 0; i < MIN (a->n_frames, b->n_frames); i++)
    if (a->frames[i] != b->frames[i] && !g_str_equal (a->frames[i], b->frames[i]))
      return gb_compare_naturally (a->frames[i], b->frames[i]);
  return (a->n_frames > b->n_frames) - (a->n_frames < b->n_frames);
}

typedef struct
{
  const GbGetter *getter;
  GPtrArray *frames[2];
} Ranking;

static int
compare_distinct (gconstpointer a, gconstpointer b, gpointer user_data)
{
  Ranking *ranking = user_data;
  GbValue left =
      gb_getter_get_value (ranking->getter, ((const GbPair *) a)->key, ranking->frames[0]);
  GbValue right =
      gb_getter_get_value (ranking->getter, ((const GbPair *) b)->key, ranking->frames[1]);

  return gb_value_compare (&left, &right);
}

void
gb_getter_rank (const GbGetter *self, gint64 *values, gsize n)
{
  GbType type = self->info->column.type;
  g_autoptr (GPtrArray) left = g_ptr_array_new ();
  g_autoptr (GPtrArray) right = g_ptr_array_new ();
  g_autofree GbPair *all = NULL;
  g_autofree GbPair *distinct = NULL;
  gsize n_distinct = 0;

  if (type != GB_TYPE_TEXT && type != GB_TYPE_STACK)
    {
      gb_order_all (type, values, n);
      return;
    }

  all = g_new (GbPair, n);
  distinct = g_new (GbPair, n);
  for (gsize i = 0; i < n; i++)
    all[i] = (GbPair){ values[i], i };
  gb_sort_pairs (all, n);
  for (gsize i = 0; i < n; i++)
    if (i == 0 || all[i].key != all[i - 1].key)
      distinct[n_distinct++] = (GbPair){ all[i].key, i };
  g_qsort_with_data (distinct, n_distinct, sizeof (GbPair), compare_distinct,
                     &(Ranking){ self, { left, right } });
  for (gsize rank = 0; rank < n_distinct; rank++)
    for (gsize i = distinct[rank].value; i < n && all[i].key == distinct[rank].key; i++)
      values[all[i].value] = (gint64) all[i].key == GB_ABSENT ? G_MAXUINT64 : rank;
}
