/* gb-pprof.c: a heap profile in pprof's format, as Go, tcmalloc, Rust and Goldbar write it.
 *
 * The writer has scaled its samples and has subtracted 1 from return addresses.
 */
#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"
#include "base/gb-path.h"
#include "import/profile/gb-pprof-types-private.h"
#include "import/profile/gb-profile-frames.h"
#include "import/profile/gb-profile-readers-private.h"

#define UNSET G_MAXUINT32

/* The messages of one kind by their ids, which are mostly, but need not be, 1, 2, 3... */
typedef struct
{
  GArray *ids;
  GbIntern *index; /* NULL while they are */
} Directory;

typedef struct
{
  GbInput *input;
  GbWriter *writer;
  GbSamples *samples;
  const Pprof__Profile *profile;
  GbPprofTypes types;
  Directory mappings;
  Directory functions;
  Directory locations;
  guint32 *strings; /* the catalog's index of each, or UNSET */
  guint32 *places;  /* the same for locations; 0 for one that is no frame */
  GArray *symbols;
  gboolean is_damaged;
} Reader;

/* Every such message starts like a function. */
static void
directory_init (Directory *self, gpointer messages, gsize n)
{
  gboolean is_dense = TRUE;

  G_STATIC_ASSERT (offsetof (Pprof__Function, id) == offsetof (Pprof__Mapping, id));
  G_STATIC_ASSERT (offsetof (Pprof__Function, id) == offsetof (Pprof__Location, id));
  self->ids = gb_array_new_numbered (2 * sizeof (guint64));
  for (gsize i = 0; i < n; i++)
    is_dense &=
        G_STRUCT_MEMBER (guint64, ((gpointer *) messages)[i], offsetof (Pprof__Function, id))
        == i + 1;
  self->index = is_dense ? NULL : gb_intern_new (self->ids, sizeof (guint64));
  for (gsize i = 0; i < n && !is_dense; i++)
    gb_intern_add (self->index, (guint64[]){ G_STRUCT_MEMBER (guint64, ((gpointer *) messages)[i],
                                                              offsetof (Pprof__Function, id)),
                                             i });
}

static void
directory_clear (Directory *self)
{
  g_clear_pointer (&self->index, gb_intern_free);
  g_array_unref (self->ids);
}

/* The position of the message, or G_MAXSIZE or some other that is too large. */
static inline gsize
directory_find (const Directory *self, guint64 id)
{
  gsize at;

  if (self->index == NULL)
    return id - 1;
  at = gb_intern_find (self->index, (guint64[]){ id, 0 });
  return at != 0 ? ((const guint64 *) self->ids->data)[2 * at + 1] : G_MAXSIZE;
}

static guint32
get_string (Reader *self, guint64 index)
{
  if (index >= self->profile->n_strings)
    {
      self->is_damaged = TRUE;
      return 0;
    }
  if (self->strings[index] == UNSET)
    {
      g_autofree char *text = gb_pprof_dup_string (self->profile, index);

      self->strings[index] = gb_writer_string (self->writer, text);
    }
  return self->strings[index];
}

static const char *
get_text (Reader *self, guint32 string)
{
  return gb_catalog_string (gb_writer_get_catalog (self->writer), string) ?: "";
}

static void
list_symbols (Reader *self, const Pprof__Location *location)
{
  g_array_set_size (self->symbols, 0);
  for (gsize i = location->n_lines; i > 0 && self->symbols->len < GB_INLINE_LIMIT; i--)
    {
      const Pprof__Line *line = location->lines[i - 1];
      gsize at = directory_find (&self->functions, line->function);
      const Pprof__Function *function;
      GbSymbol symbol;

      self->is_damaged |= at >= self->profile->n_functions && line->function != 0;
      if (at >= self->profile->n_functions)
        continue;
      function = self->profile->functions[at];
      symbol =
          (GbSymbol){ get_string (self, function->name) ?: get_string (self, function->linker_name),
                      get_string (self, function->file), CLAMP (line->number, 0, G_MAXINT32) };
      if (symbol.function != 0)
        g_array_append_val (self->symbols, symbol);
    }
}

/* Goldbar names a function "module!function", and a missing stack "n/a". */
static guint32
add_exported_location (Reader *self, GbSymbol symbol)
{
  g_autofree char *frame = g_strdup (get_text (self, symbol.function));
  char *mark = strchr (frame, '!');
  GbModule module = { GB_MODULE_NAMED };

  if (g_str_equal (frame, "n/a"))
    return 0;
  if (mark != NULL && mark[1] != '\0')
    {
      *mark = '\0';
      module.path = g_str_equal (frame, "?") ? 0 : gb_writer_string (self->writer, frame);
      symbol.function = gb_writer_string (self->writer, mark + 1);
    }
  return gb_writer_add_location (
      self->writer, module.path != 0 ? gb_writer_module (self->writer, &module) : 0, 0, &symbol, 1);
}

static guint32
get_build_id (Reader *self, const Pprof__Mapping *mapping)
{
  g_autofree char *id = g_ascii_strdown (get_text (self, get_string (self, mapping->build_id)), -1);

  return id[strspn (id, "0123456789abcdef")] == '\0' ? gb_writer_string (self->writer, id) : 0;
}

/* A mapping of all addresses, or of none, says that they are already as the file was linked. */
static guint32
add_nameless_location (Reader *self, const Pprof__Mapping *mapping, guint64 address)
{
  GbModule module = { GB_MODULE_ELF, get_string (self, mapping->path),
                      .debug_id = get_build_id (self, mapping),
                      .seen = gb_input_get_time (self->input) };

  if (address >= mapping->start && address < mapping->end && mapping->end != G_MAXUINT64)
    {
      module.mapped_from = mapping->offset;
      module.mapped_size = mapping->end - mapping->start;
      address += mapping->offset - mapping->start;
    }
  return gb_writer_location (self->writer, gb_writer_module (self->writer, &module), address, TRUE);
}

static guint32
add_location (Reader *self, const Pprof__Location *location)
{
  gsize at = directory_find (&self->mappings, location->mapping);
  const Pprof__Mapping *mapping =
      at < self->profile->n_mappings ? self->profile->mappings[at] : NULL;
  GbModule module = { GB_MODULE_NAMED, mapping != NULL ? get_string (self, mapping->path) : 0 };

  list_symbols (self, location);
  if (self->types.is_export && self->symbols->len == 1)
    return add_exported_location (self, g_array_index (self->symbols, GbSymbol, 0));
  if (self->symbols->len == 0 && module.path != 0)
    return add_nameless_location (self, mapping, location->address);
  return gb_writer_add_location (
      self->writer, module.path != 0 ? gb_writer_module (self->writer, &module) : 0,
      location->address, (GbSymbol *) self->symbols->data, self->symbols->len);
}

static guint32
add_stack (Reader *self, const Pprof__Sample *sample)
{
  guint32 stack = 0;

  for (gsize i = sample->n_locations; i > 0; i--)
    {
      gsize at = directory_find (&self->locations, sample->locations[i - 1]);

      self->is_damaged |= at >= self->profile->n_locations;
      if (at >= self->profile->n_locations)
        continue;
      if (self->places[at] == UNSET)
        self->places[at] = add_location (self, self->profile->locations[at]);
      if (self->places[at] != 0)
        stack = gb_writer_stack (self->writer, stack, self->places[at]);
    }
  return stack;
}

static guint32
add_labels (Reader *self, const Pprof__Sample *sample)
{
  guint32 labels = 0;

  for (gsize i = 0; i < sample->n_labels; i++)
    {
      const Pprof__Label *label = sample->labels[i];
      guint32 name = get_string (self, label->name), value = get_string (self, label->text);
      char number[24];

      if (label->text == 0)
        {
          g_snprintf (number, sizeof number, "%" G_GINT64_FORMAT, label->number);
          value = gb_writer_string (self->writer, number);
        }
      if (name != 0 && value != 0)
        labels = gb_samples_label (self->samples, labels, name, value);
    }
  return labels;
}

static gboolean
add_samples (Reader *self, GError **error)
{
  const Pprof__Profile *profile = self->profile;
  guint64 n_skipped = 0;

  for (gsize i = 0; i < profile->n_samples; i++)
    {
      const Pprof__Sample *sample = profile->samples[i];
      gint64 values[GB_N_MEASURES];

      if (sample->n_locations > GB_STACK_DEPTH_LIMIT)
        return gb_import_refuse_depth (error);
      if (sample->n_values != profile->n_types)
        {
          n_skipped++;
          continue;
        }
      for (guint measure = 0; measure < GB_N_MEASURES; measure++)
        values[measure] = sample->values[self->types.position[measure]];
      if (!gb_samples_add (self->samples, add_stack (self, sample), add_labels (self, sample),
                           values, error))
        return FALSE;
    }
  if (n_skipped > 0 || self->is_damaged)
    gb_samples_note_damage (self->samples, n_skipped);
  return TRUE;
}

static void
begin (Reader *self)
{
  const Pprof__Profile *profile = self->profile;
  guint32 program = profile->n_mappings > 0 ? get_string (self, profile->mappings[0]->path) : 0;

  if (get_string (self, profile->drop_frames) != 0)
    gb_writer_set_property (self->writer, GB_PROPERTY_DROP_FRAMES,
                            get_text (self, get_string (self, profile->drop_frames)));
  if (get_string (self, profile->keep_frames) != 0)
    gb_writer_set_property (self->writer, GB_PROPERTY_KEEP_FRAMES,
                            get_text (self, get_string (self, profile->keep_frames)));
  if (self->types.is_export)
    gb_writer_set_property (self->writer, GB_PROPERTY_EXPORTED_BY, "Goldbar");
  gb_samples_begin (
      self->samples,
      &(GbProfileHeader){
          .measures = self->types.measures,
          .pid = GB_NO_ID,
          .program = gb_base_name (get_text (self, program)),
          .time = profile->time,
          .is_sampled = self->types.is_export ? profile->period_type != NULL : profile->period != 1,
          .interval = MAX (profile->period, 0),
      });
}

static guint32 *
new_unset (gsize n)
{
  return memset (g_new (guint32, n + 1), 0xff, (n + 1) * sizeof (guint32));
}

gboolean
gb_pprof_read (GbInput *input, GbWriter *writer, GbSamples *samples, GError **error)
{
  g_autoptr (GbPprofMessage) message = gb_pprof_message_read (input, error);
  const Pprof__Profile *profile = message != NULL ? message->profile : NULL;
  Reader self = { input, writer, samples, profile };
  gboolean done;

  if (profile == NULL || !gb_pprof_types_read (&self.types, profile, writer, error))
    return FALSE;
  directory_init (&self.mappings, profile->mappings, profile->n_mappings);
  directory_init (&self.functions, profile->functions, profile->n_functions);
  directory_init (&self.locations, profile->locations, profile->n_locations);
  self.strings = new_unset (profile->n_strings);
  self.places = new_unset (profile->n_locations);
  self.symbols = g_array_new (FALSE, FALSE, sizeof (GbSymbol));

  begin (&self);
  done = add_samples (&self, error);

  directory_clear (&self.mappings);
  directory_clear (&self.functions);
  directory_clear (&self.locations);
  g_free (self.strings);
  g_free (self.places);
  g_array_unref (self.symbols);
  return done;
}
