/* gb-pprof-types.c: what the values of a pprof file's samples mean.  Every writer has names of its
 * own for them. */
#include "import/profile/gb-pprof-types-private.h"

#include "base/gb-words.h"

#define MOST_LISTED 8

/* In lower case, with _ for a space or a dash. */
static const struct
{
  gboolean is_bytes;
  const char *column; /* Goldbar's export */
  const char *others;
} names[GB_N_MEASURES] = {
  [GB_MEASURE_SIZE] = { TRUE, "size",
                        "inuse_space space unreleased_malloc_size heap_space heap_live_size" },
  [GB_MEASURE_COUNT] = { FALSE, "count",
                         "inuse_objects objects unreleased_malloc_count heap_live_samples" },
  [GB_MEASURE_ALLOCATED] = { TRUE, "allocated",
                             "alloc_space total_malloc_size alloc_size alloc_in_new_tlab_bytes" },
  [GB_MEASURE_ALLOCATIONS] = { FALSE, "allocations",
                               "alloc_objects total_malloc_count alloc_samples "
                               "alloc_in_new_tlab_objects" },
  [GB_MEASURE_AT_PEAK] = { TRUE, "at_peak" },
  [GB_MEASURE_READ] = { TRUE, "bytes_read" },
  [GB_MEASURE_WRITTEN] = { TRUE, "bytes_written" },
  [GB_MEASURE_RESIDENT] = { TRUE, "resident_size", "resident_space" },
  [GB_MEASURE_IMPACTING_SIZE] = { TRUE, "impacting_size" },
  [GB_MEASURE_LEAKED] = { TRUE, "leaked" },
  [GB_MEASURE_LOST] = { TRUE, "lost" },
  [GB_MEASURE_TEMPORARY] = { FALSE, "temporary" },
};

static const struct
{
  const char *names;
  const char *description;
} strangers[] = {
  { "cpu cpu_time cpu_clock cycles", N_ ("a CPU profile") },
  { "wall wall_time", N_ ("a wall-clock profile") },
  { "contentions delay", N_ ("a profile of blocking or of lock contention") },
  { "goroutine goroutines", N_ ("a goroutine profile") },
  { "threadcreate", N_ ("a profile of thread creation") },
};

static char *
dup_word (const Pprof__Profile *profile, guint64 index)
{
  g_autofree char *text = gb_pprof_dup_string (profile, index);

  return g_strdelimit (g_ascii_strdown (text, (gssize) strcspn (text, ":")), " -", '_');
}

static gboolean
is_in_bytes (const Pprof__Profile *profile, const Pprof__Type *type)
{
  g_autofree char *unit = dup_word (profile, type->unit);

  return *unit != '\0' && gb_words_have ("bytes byte b", unit);
}

static gboolean
place (GbPprofTypes *self, guint measure, gsize position)
{
  if (self->measures & GB_MEASURE_BIT (measure))
    return FALSE;
  self->measures |= GB_MEASURE_BIT (measure);
  self->position[measure] = position;
  return TRUE;
}

/* tcmalloc calls the sums of an allocation profile what it calls those of a heap, and tells them
 * apart only by which is the default. */
static gboolean
recognise (GbPprofTypes *self, const Pprof__Profile *profile, gsize position)
{
  g_autofree char *name = dup_word (profile, profile->types[position]->name);
  g_autofree char *chosen = dup_word (profile, profile->default_type);
  gboolean is_bytes = is_in_bytes (profile, profile->types[position]);

  if (g_str_equal (chosen, "objects") && g_str_equal (name, is_bytes ? "space" : "objects"))
    {
      self->is_export = FALSE;
      return place (self, is_bytes ? GB_MEASURE_ALLOCATED : GB_MEASURE_ALLOCATIONS, position);
    }
  for (guint i = 0; i < GB_N_MEASURES && *name != '\0'; i++)
    if (names[i].is_bytes == is_bytes
        && (g_str_equal (name, names[i].column) || gb_words_have (names[i].others, name)))
      {
        self->is_export &= g_str_equal (name, names[i].column);
        return place (self, i, position);
      }
  self->is_export = FALSE;
  return FALSE;
}

static gboolean
refuse (const Pprof__Profile *profile, const char *listed, GError **error)
{
  for (guint kind = 0; kind < G_N_ELEMENTS (strangers); kind++)
    for (gsize i = 0; i < profile->n_types; i++)
      {
        g_autofree char *name = dup_word (profile, profile->types[i]->name);

        if (*name != '\0' && gb_words_have (strangers[kind].names, name))
          return gb_fail (error, GB_ERROR_FORMAT,
                          _ ("This is %s, and Goldbar reads only those of the heap"),
                          _ (strangers[kind].description));
      }
  return gb_fail (error, GB_ERROR_FORMAT, _ ("This pprof file is no heap profile: it measures %s"),
                  listed);
}

gboolean
gb_pprof_types_read (GbPprofTypes *self, const Pprof__Profile *profile, GbWriter *writer,
                     GError **error)
{
  g_autoptr (GString) others = g_string_new (NULL);
  gsize other_bytes = G_MAXSIZE;
  guint n_others = 0;

  *self = (GbPprofTypes){ .is_export = profile->n_mappings == 0 };
  for (gsize i = 0; i < profile->n_types; i++)
    {
      g_autofree char *name = gb_pprof_dup_string (profile, profile->types[i]->name);

      /* Go writes the strings last. */
      if (profile->types[i]->name >= profile->n_strings)
        return gb_fail (error, GB_ERROR_DAMAGED, _ ("This pprof file is cut short or damaged"));
      if (recognise (self, profile, i))
        continue;
      if (other_bytes == G_MAXSIZE && is_in_bytes (profile, profile->types[i]))
        other_bytes = i;
      if (n_others++ < MOST_LISTED)
        g_string_append_printf (others, "%s%s", n_others > 1 ? ", " : "", name);
    }

  if (self->measures == 0 && other_bytes == G_MAXSIZE)
    return refuse (profile, others->str, error);
  if (self->measures == 0)
    {
      g_autofree char *name = gb_pprof_dup_string (profile, profile->types[other_bytes]->name);

      place (self, GB_MEASURE_SIZE, other_bytes);
      gb_writer_warn (
          writer, 0,
          _ ("The column size holds the profile's “%s”, whose meaning Goldbar does not know"),
          name);
    }
  else if (n_others > 0)
    gb_writer_warn (writer, 0, _ ("These values of the profile have no column: %s"), others->str);
  return TRUE;
}
