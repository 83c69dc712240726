/* gb-samples.c: the samples of a series of profiles, as keys, amounts and rows. */
#include "import/profile/gb-samples-private.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"
#include "base/gb-path.h"
#include "store/gb-chunk.h"

#define CHECK_INTERVAL 4096 /* samples */

typedef struct
{
  guint32 pid;
  guint32 name;
  guint32 process;
} Program;

struct GbSamples
{
  GbInput *input;
  GbWriter *writer;
  GbCatalog *catalog;
  GArray *programs;
  GbIntern *program_index;
  GbIntern *labels;
  GHashTable *label_names;
  GHashTable *file_names;
  guint64 magnitude; /* of all amounts */
  gboolean has_negative;
  gboolean lacks_labels;

  /* The current file. */
  guint32 process;
  GbTraits traits;
  guint32 first_key;
};

GbSamples *
gb_samples_new (GbInput *input, GbWriter *writer)
{
  GbSamples *self = g_new (GbSamples, 1);

  *self = (GbSamples){ input, writer, gb_writer_get_catalog (writer),
                       gb_array_new_numbered (sizeof (Program)) };
  self->program_index = gb_intern_new (self->programs, offsetof (Program, process));
  self->labels = gb_intern_new (self->catalog->labels, sizeof (GbLabel));
  self->label_names = g_hash_table_new (NULL, NULL);
  self->file_names = g_hash_table_new (NULL, NULL);
  return self;
}

void
gb_samples_free (GbSamples *self)
{
  gb_intern_free (self->program_index);
  gb_intern_free (self->labels);
  g_array_unref (self->programs);
  g_hash_table_unref (self->label_names);
  g_hash_table_unref (self->file_names);
  g_free (self);
}

static guint32
find_process (GbSamples *self, guint32 pid, const char *name)
{
  guint32 at =
      gb_intern_add (self->program_index, &(Program){ pid, gb_writer_string (self->writer, name) });
  Program *program = &g_array_index (self->programs, Program, at);

  if (program->process == 0)
    program->process = gb_writer_add_process (self->writer, pid, name);
  return program->process;
}

/* Files of different folders may share their base name, and members of archives their whole one. */
static guint32
name_file (GbSamples *self)
{
  const char *path = gb_input_get_name (self->input);
  g_autofree char *numbered = g_strdup_printf ("%s#%u", path, self->catalog->profiles->len);
  const char *names[] = { gb_base_name (path), path, numbered };
  guint32 name = 0;

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if ((name = gb_writer_string (self->writer, names[i])) != 0
        && g_hash_table_add (self->file_names, GUINT_TO_POINTER (name)))
      break;
  return name;
}

static guint32
add_key (GbSamples *self, guint32 stack, guint32 labels)
{
  self->traits.label = labels;
  return gb_writer_add_key (
      self->writer,
      &(GbKey){ self->process, 0, stack, gb_writer_traits (self->writer, &self->traits) });
}

/* An empty profile needs a row to say that nothing was held. */
static void
end_file (GbSamples *self)
{
  if (self->first_key == self->catalog->keys->len)
    add_key (self, 0, 0);
}

void
gb_samples_begin (GbSamples *self, const GbProfileHeader *header)
{
  GbProfileFile file = { MAX (header->time, 0), name_file (self), header->measures };

  end_file (self);
  self->process = find_process (self, header->pid, header->program);
  self->traits = (GbTraits){ .snapshot = file.name, .profile = self->catalog->profiles->len };
  self->first_key = self->catalog->keys->len;
  g_array_append_val (self->catalog->profiles, file);
  if (header->is_sampled)
    gb_writer_note_sampling (self->writer, GB_LAYER_BIT (GB_LAYER_PROFILE), header->interval);
}

guint32
gb_samples_label (GbSamples *self, guint32 previous, guint32 name, guint32 value)
{
  if (!g_hash_table_contains (self->label_names, GUINT_TO_POINTER (name)))
    {
      if (g_hash_table_size (self->label_names) == GB_LABEL_LIMIT)
        {
          self->lacks_labels = TRUE;
          return previous;
        }
      g_hash_table_add (self->label_names, GUINT_TO_POINTER (name));
    }
  for (guint32 at = previous; at != 0; at = gb_catalog_label (self->catalog, at)->previous)
    if (gb_catalog_label (self->catalog, at)->name == name)
      {
        self->lacks_labels = TRUE;
        return previous;
      }
  return gb_intern_add (self->labels, &(GbLabel){ previous, name, value });
}

gboolean
gb_samples_add (GbSamples *self, guint32 stack, guint32 labels, const gint64 *values,
                GError **error)
{
  guint32 measures = gb_catalog_profile (self->catalog, self->traits.profile)->measures;
  guint32 key = add_key (self, stack, labels);

  for (guint measure = 0; measure < GB_N_MEASURES; measure++)
    {
      gint64 value = measures & GB_MEASURE_BIT (measure) ? values[measure] : 0;
      GbAmount amount = { key, measure, (guint32) value, (gint32) (value >> 32) };

      if (value == 0)
        continue;
      self->has_negative |= value < 0;
      self->magnitude += value < 0 ? -(guint64) value : (guint64) value;
      if (self->magnitude > GB_BYTES_LIMIT)
        return gb_fail (error, GB_ERROR_LIMIT,
                        _ ("The profile's figures add up to more than an exabyte"));
      g_array_append_val (self->catalog->amounts, amount);
    }
  return key % CHECK_INTERVAL != 0
         || gb_import_check (self->input, self->writer,
                             self->catalog->amounts->len + self->catalog->labels->len, error);
}

void
gb_samples_note_damage (GbSamples *self, guint64 count)
{
  gb_writer_note_gap (self->writer, &(GbGap){ .count = count },
                      _ ("%s is cut short or damaged, so some of its samples are missing"),
                      gb_catalog_string (self->catalog, self->traits.snapshot));
}

/* The files' own times serve if they all have one, in the order of their names.  Otherwise each
 * file is one step.  Returns the mean step. */
static guint64
place_in_time (GbSamples *self)
{
  GbProfileFile *files = gb_catalog_profile (self->catalog, 1);
  guint n = self->catalog->profiles->len - 1;
  guint64 origin = files[0].time;
  gboolean is_timed = origin > 0 && files[n - 1].time - origin < GB_TIME_LIMIT / 4;

  for (guint i = 1; i < n; i++)
    is_timed &= files[i].time > files[i - 1].time;
  for (guint i = 0; i < n; i++)
    files[i].time = is_timed ? files[i].time - origin : i;
  if (!is_timed && n > 1)
    gb_writer_set_property (self->writer, GB_PROPERTY_TIME_UNIT, "files");
  return n > 1 ? files[n - 1].time / (n - 1) : 1;
}

gboolean
gb_samples_finish (GbSamples *self)
{
  const GbCatalog *catalog = self->catalog;
  guint64 step, time = 0;

  if (catalog->profiles->len == 1)
    return FALSE;
  end_file (self);
  step = place_in_time (self);
  for (guint32 key = 1; key < catalog->keys->len; key++)
    {
      guint32 file = gb_catalog_traits (catalog, gb_catalog_key (catalog, key)->traits)->profile;

      time = gb_catalog_profile (catalog, file)->time;
      gb_writer_set_time (self->writer, (gint64) time);
      gb_writer_row (self->writer, GB_LAYER_PROFILE, key, 0, 0, 0);
    }

  /* The last one gets as much of a graph as the others. */
  gb_writer_set_time (self->writer, (gint64) (time + step - 1));
  gb_writer_extend (self->writer);
  if (self->has_negative)
    gb_writer_warn (self->writer, 0, "%s",
                    _ ("The profile is a difference: it has negative figures, and totals are net"));
  if (self->lacks_labels)
    gb_writer_warn (
        self->writer, 0,
        _ ("Only the first value of a repeated label, and %d names of labels, are kept"),
        GB_LABEL_LIMIT);
  return TRUE;
}
