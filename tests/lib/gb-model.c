/* gb-model.c: an invented heap trace, as a store and as plain arrays to check answers against.
 *
 * The model pairs blocks by its own means: an array of slots, one for each address.
 */
#include "lib/gb-model.h"

#define N_PROCESSES 3
#define N_STACKS 40
#define N_HOT_SLOTS 24

static const char *const frames[][2] = {
  { "app", "main" },   { "app", "walk" },  { "app", "load<a;b>" },       { "app", "operator[]" },
  { "libc", "alloc" }, { "libc", "walk" }, { "gfx.so", "say \"hi\"\\" },
};

typedef struct
{
  GbModel *model;
  GbWriter *writer;
  GRand *random;
  gint64 now;
  guint n_slots;
  guint32 *slots[N_PROCESSES]; /* 1 + the index of the live block */
  guint32 processes[N_PROCESSES];
  guint32 keys[N_PROCESSES][N_STACKS];
  guint32 free_keys[N_PROCESSES];
} Inventor;

const char *
gb_model_name_process (guint process)
{
  static const char *const labels[N_PROCESSES] = { "game (10)", "tool (11)", "helper (12)" };

  return labels[process];
}

static guint32
invent_stack (Inventor *self, guint depth)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  guint32 stack = 0;

  for (guint i = 0; i < depth; i++)
    {
      guint which = i == 0 ? 0 : g_rand_int_range (self->random, 1, G_N_ELEMENTS (frames));
      g_autofree char *label = g_strjoin ("!", frames[which][0], frames[which][1], NULL);
      GbModule module = { .path = gb_writer_string (self->writer, frames[which][0]) };
      GbSymbol symbol = { .function = gb_writer_string (self->writer, frames[which][1]) };

      /* A location of its own each time: equal names must merge. */
      stack = gb_writer_stack (self->writer, stack,
                               gb_writer_add_location (self->writer,
                                                       gb_writer_module (self->writer, &module), i,
                                                       &symbol, 1));
      g_strv_builder_add (names, label);
    }
  g_ptr_array_add (self->model->stacks, g_strv_builder_end (names));
  return stack;
}

static void
invent_names (Inventor *self)
{
  static const char *const names[N_PROCESSES] = { "game", "tool", "helper" };
  GbWriter *writer = self->writer;
  guint32 allocating =
      gb_writer_traits (writer, &(GbTraits){ .event = gb_writer_string (writer, "malloc") });
  guint32 freeing =
      gb_writer_traits (writer, &(GbTraits){ .event = gb_writer_string (writer, "free") });

  for (guint p = 0; p < N_PROCESSES; p++)
    {
      self->processes[p] = gb_writer_add_process (writer, 10 + p, names[p]);
      self->free_keys[p] = gb_writer_key (writer, self->processes[p], 0, 0, freeing);
      self->slots[p] = g_new0 (guint32, self->n_slots);
    }
  for (guint s = 0; s < N_STACKS; s++)
    {
      guint32 stack = invent_stack (self, s == 0 ? 0 : g_rand_int_range (self->random, 1, 7));

      for (guint p = 0; p < N_PROCESSES; p++)
        self->keys[p][s] = gb_writer_key (writer, self->processes[p], 0, stack, allocating);
    }
}

static gint64
take_ordinal (Inventor *self, gint32 step)
{
  g_array_append_val (self->model->steps, step);
  return g_array_append_val (self->model->times, self->now)->len - 1;
}

static void
end_block (Inventor *self, guint32 *slot, GbEndedBy ended_by)
{
  if (*slot == 0)
    return;
  gb_model_block (self->model, *slot - 1)->end = take_ordinal (self, -(gint32) *slot);
  gb_model_block (self->model, *slot - 1)->ended_by = ended_by;
  *slot = 0;
}

static void
invent_event (Inventor *self, guint n_living)
{
  guint32 roll = g_rand_int (self->random);
  guint process = roll % n_living;
  guint index = g_rand_int (self->random) % (roll >> 8 & 7 ? N_HOT_SLOTS : self->n_slots);
  guint32 *slot = &self->slots[process][index];
  GbModelBlock block = { .end = GB_MODEL_NEVER,
                         .address = 0x1000 + 16 * index,
                         .process = process,
                         .stack = (roll >> 12) % N_STACKS,
                         .ended_by = GB_ENDED_NEVER };

  if (roll >> 30 == 0)
    gb_writer_set_time (self->writer, self->now += g_rand_int_range (self->random, 1, 900));
  if (*slot != 0 && (roll >> 20 & 63) != 0)
    {
      end_block (self, slot, GB_ENDED_FREE);
      gb_writer_free_block (self->writer, GB_LAYER_HEAP, self->free_keys[process], block.address);
      return;
    }

  end_block (self, slot, GB_ENDED_OVERWRITTEN);
  block.size = g_rand_int (self->random) % 97 == 0 ? g_rand_int_range (self->random, 0, 1 << 22)
                                                   : g_rand_int_range (self->random, 0, 64) * 8;
  /* Powers of two and their neighbours find the edges of packed fields. */
  if (g_rand_int (self->random) % 211 == 0)
    block.size = ((gint64) 1 << g_rand_int_range (self->random, 24, 34))
                 + g_rand_int_range (self->random, -1, 2);
  *slot = self->model->blocks->len + 1;
  block.start = take_ordinal (self, *slot);
  g_array_append_val (self->model->blocks, block);
  gb_writer_alloc (self->writer, GB_LAYER_HEAP, self->keys[process][block.stack], block.address,
                   block.size);
}

static void
invent_exit (Inventor *self, guint process)
{
  for (guint i = 0; i < self->n_slots; i++)
    end_block (self, &self->slots[process][i], GB_ENDED_EXIT);
  gb_writer_exit (self->writer, gb_writer_key (self->writer, self->processes[process], 0, 0, 0));
}

GbModel *
gb_model_new (const char *path, guint n_events, guint padding)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (g_test_rand_int ());
  g_autoptr (GError) error = NULL;
  g_autoptr (GbWriter) writer = gb_writer_new (path, &error);
  GbModel *self = g_new0 (GbModel, 1);
  Inventor inventor = { self, writer, random, .n_slots = N_HOT_SLOTS + n_events / 40 };

  g_assert_no_error (error);
  self->blocks = g_array_new (FALSE, FALSE, sizeof (GbModelBlock));
  self->times = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->steps = g_array_new (FALSE, FALSE, sizeof (gint32));
  self->stacks = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  invent_names (&inventor);

  /* One process ends half way, one in the trace's last instant, and one never. */
  for (guint i = 0; i < n_events; i++)
    {
      if (i == n_events / 2)
        invent_exit (&inventor, 2);
      for (guint j = 0; i == n_events / 3 && j < padding; j++)
        gb_writer_counter (writer, inventor.free_keys[0], 0);
      invent_event (&inventor, i < n_events / 2 ? 3 : 2);
    }
  self->whole_end = self->times->len;
  invent_exit (&inventor, 1);

  for (guint p = 0; p < N_PROCESSES; p++)
    g_free (inventor.slots[p]);
  self->trace = gb_test_finish (writer, path);
  return self;
}

void
gb_model_free (GbModel *self)
{
  gb_trace_unref (self->trace);
  g_array_unref (self->blocks);
  g_array_unref (self->times);
  g_array_unref (self->steps);
  g_ptr_array_unref (self->stacks);
  g_free (self);
}

gint64
gb_model_find_ordinal (const GbModel *self, gint64 time)
{
  gint64 low = 0, high = self->times->len;

  if (time == GB_TIME_END || time == gb_model_time (self, self->whole_end - 1) + 1)
    return self->whole_end;
  while (low < high)
    if (gb_model_time (self, (low + high) / 2) < time)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  return low;
}

GbRange
gb_model_pick_range (const GbModel *self)
{
  gint64 a = gb_model_time (self, g_test_rand_int_range (0, self->whole_end)) + g_test_rand_bit ();
  gint64 b = gb_model_time (self, g_test_rand_int_range (0, self->whole_end)) + g_test_rand_bit ();

  switch (g_test_rand_int_range (0, 8))
    {
    case 0:
      return GB_RANGE_WHOLE;
    case 1:
      return (GbRange){ a, GB_TIME_END };
    case 2:
      return (GbRange){ a, gb_model_time (self, self->whole_end - 1) + 5000 };
    case 3:
      return (GbRange){ a, a + g_test_rand_int_range (0, 3000) };
    default:
      return (GbRange){ MIN (a, b), MAX (a, b) };
    }
}

GbView *
gb_test_view (const char *table, const char *group, const char *columns)
{
  GbView *view = gb_view_new (gb_table_find (table, NULL));

  g_strfreev (view->group);
  g_strfreev (view->columns);
  view->group = g_strsplit (group, ",", -1);
  view->columns = g_strsplit (columns, ",", -1);
  return view;
}

GPtrArray *
gb_test_list_rows (GbTrace *trace, const GbView *view, const GbBaseline *baseline)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbResult) result = gb_result_new (trace, view, baseline, NULL, &error);
  GPtrArray *rows = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  const GbValue *values;
  guint n_fields;

  g_assert_no_error (error);
  gb_result_get_fields (result, &n_fields);
  while ((values = gb_result_next (result, &error)))
    {
      GString *row = g_string_new (NULL);

      for (guint i = 0; i < n_fields; i++)
        gb_value_append_plain (&values[i], 1, i > 0 ? g_string_append_c (row, '|') : row);
      g_ptr_array_add (rows, g_string_free (row, FALSE));
    }
  g_assert_no_error (error);
  return rows;
}

void
gb_test_lengthen (GbWriter *writer, guint n_ticks)
{
  for (guint i = n_ticks; i < 1 << 25; i++)
    gb_writer_row (writer, GB_LAYER_PROBLEMS, 0, 0, 0, 0);
}

GbTrace *
gb_test_finish (GbWriter *writer, const char *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbStore) store = NULL;

  gb_writer_finish (writer, &error);
  g_assert_no_error (error);
  store = gb_store_open (path, NULL, NULL, &error);
  g_assert_no_error (error);
  return gb_trace_new (store, NULL);
}
