/* gb-filter.c: queries, ready to test the rows of one trace.
 *
 * No text is compared while rows are read.  A condition on a key becomes a table with an answer for
 * each key, and such tables are combined at once.  A condition on a number becomes an interval, of
 * ticks if it is on a time, so that the clock need not be read.
 */
#include "analysis/scan/gb-filter-internal.h"

#include "base/gb-simd.h"
#include "base/gb-units.h"
#include "store/gb-clock.h"

typedef enum
{
  TEST_COMBINED,
  TEST_KEY,
  TEST_FREE_KEY,
  TEST_VARIANT,
  TEST_SIZE_CLASS,
  TEST_START,
  TEST_END,
  TEST_NUMBER,
} TestKind;

typedef struct
{
  TestKind kind;
  GbTermOp op; /* how operands combine */
  GPtrArray *operands;
  guint8 *answers;
  guint64 low; /* an interval, both ends included */
  guint64 high;
  GbGetter getter;
} Test;

struct GbFilter
{
  GbTrace *trace;
  guint n_keys;
  guint needs;
  GHashTable *stacks; /* GbStacks by their column's name, while compiling */
  Test *root;         /* an AND, whose first operand holds all that depends on the key alone */
};

static void
test_free (Test *self)
{
  g_clear_pointer (&self->operands, g_ptr_array_unref);
  g_free (self->answers);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Test, test_free)

/* ---- Text and stacks */

gboolean
gb_filter_passes_text (const GbTerm *term, const char *text)
{
  gsize length = strlen (term->text);

  switch (term->op)
    {
    case GB_TERM_CONTAINS:
      return strcasestr (text, term->text) != NULL;
    case GB_TERM_STARTS:
      return g_ascii_strncasecmp (text, term->text, length) == 0;
    case GB_TERM_ENDS:
      return strlen (text) >= length
             && g_ascii_strcasecmp (text + strlen (text) - length, term->text) == 0;
    case GB_TERM_LESS:
    case GB_TERM_AT_LEAST:
      return (gb_compare_naturally (text, term->text) < 0) == (term->op == GB_TERM_LESS);
    case GB_TERM_MORE:
    case GB_TERM_AT_MOST:
      return (gb_compare_naturally (text, term->text) > 0) == (term->op == GB_TERM_MORE);
    default:
      return g_str_equal (text, term->text);
    }
}

static gboolean
frame_passes (GbTrace *trace, const GbFrameName *frame, gconstpointer data)
{
  const GbTerm *term = data;

  if (term->op == GB_TERM_EQUAL)
    return gb_frame_is_named (trace, frame, term->text);
  return gb_filter_passes_text (term, gb_trace_string (trace, frame->label))
         || (frame->function
             && gb_filter_passes_text (term, gb_trace_string (trace, frame->function)));
}

#define PATH_LOST G_MAXUINT32

/* Follows a path past @label.  @done is how much of it is behind us, with the ";" that comes next,
 * so that one more than its length means all of it. */
static guint32
follow_path (const GbTerm *term, gsize length, guint32 done, const char *label)
{
  gsize step = strlen (label);

  if (done > length)
    return done == length + 1 && term->op == GB_TERM_PATH_STARTS ? done : PATH_LOST;
  if (strncmp (term->text + done, label, step) != 0
      || (done + step < length && term->text[done + step] != ';'))
    return PATH_LOST;
  return done + step + 1;
}

/* For each node, other than 0 if its stack has the term's path. */
static guint32 *
match_paths (const GbStacks *stacks, const GbTerm *term)
{
  const GbTree *tree = stacks->tree;
  gsize length = strlen (term->text);
  guint32 *state = g_new (guint32, tree->n_nodes);

  state[0] = length == 0;
  for (guint32 node = 1; node < tree->n_nodes; node++)
    if (!stacks->reversed)
      {
        guint32 above = state[tree->parents[node]];

        state[node] = above == PATH_LOST
                          ? PATH_LOST
                          : follow_path (term, length, above, gb_stacks_get_label (stacks, node));
      }
    else
      {
        state[node] = state[0];
        for (guint32 at = node; at != 0 && state[node] != PATH_LOST; at = tree->parents[at])
          {
            state[node] = follow_path (term, length, state[node], gb_stacks_get_label (stacks, at));
            if (state[node] == length + 1 && term->op == GB_TERM_PATH_STARTS)
              break;
          }
      }
  for (guint32 node = 0; node < tree->n_nodes; node++)
    state[node] = state[node] == length + 1;
  return state;
}

static void
answer_stacks (GbFilter *self, const GbTerm *term, Test *test)
{
  gboolean of_holds = term->column->role == GB_COLUMN_HELD_BY;
  char *name = gb_term_name_stack (of_holds ? "held_by" : "stack", term->flip, term->flip_name,
                                   term->by_module);
  GbStacks *stacks = g_hash_table_lookup (self->stacks, name);
  g_autofree guint32 *passes = NULL;
  gboolean wants_none =
      term->text == NULL || (term->op == GB_TERM_EQUAL && g_str_equal (term->text, "n/a"));

  if (stacks == NULL)
    {
      stacks = gb_stacks_new (self->trace, of_holds, term->flip, term->flip_name, term->by_module);
      g_hash_table_insert (self->stacks, g_steal_pointer (&name), stacks);
    }
  g_free (name);
  if (!wants_none)
    passes = term->op >= GB_TERM_PATH_STARTS
                 ? match_paths (stacks, term)
                 : gb_stacks_find_innermost (stacks, frame_passes, term);
  test->getter.stacks = stacks;
  for (guint key = 0; key < self->n_keys; key++)
    {
      gint64 node = gb_getter_at (&test->getter, key, 0);

      test->answers[key] = passes ? passes[node] != 0 : node == 0;
    }
}

static gboolean
value_passes (const GbTerm *term, const Test *test, guint32 key, gint64 value)
{
  const GbGetter *getter = &test->getter;
  GbType type = term->column->column.type;
  const char *text;

  if (term->text == NULL || value == GB_ABSENT)
    return term->text == NULL && value == GB_ABSENT;
  if (type != GB_TYPE_TEXT)
    return gb_order_of (type, value) >= test->low && gb_order_of (type, value) <= test->high;
  if (!(text = gb_getter_get_text (getter, value)))
    return FALSE;
  if (term->op == GB_TERM_EQUAL && getter->info->name_value != NULL)
    return g_ascii_strcasecmp (text, term->text) == 0;
  if (term->op == GB_TERM_EQUAL && term->column->role == GB_COLUMN_PROCESS)
    {
      GbTrace *trace = getter->trace;
      guint32 name =
          gb_trace_get_process_names (trace, gb_catalog_key (getter->catalog, key)->process)->name;

      if (gb_filter_passes_text (term, gb_trace_string (trace, name)))
        return TRUE;
    }
  return gb_filter_passes_text (term, text);
}

static void
answer_keys (GbFilter *self, const GbTerm *term, Test *test)
{
  gboolean is_text = term->column->column.type == GB_TYPE_TEXT;
  /* For each string: 0 not yet tested, else 1 + the answer. */
  g_autofree guint8 *known =
      g_new0 (guint8, gb_strings_get_count (gb_trace_get_catalog (self->trace)->strings));

  for (guint key = 0; key < self->n_keys; key++)
    {
      gint64 value = gb_getter_at (&test->getter, key, 0);

      if (!is_text || value == GB_ABSENT)
        test->answers[key] = value_passes (term, test, key, value);
      else
        {
          if (known[value] == 0)
            known[value] = 1 + value_passes (term, test, key, value);
          test->answers[key] = known[value] - 1;
        }
    }
}

/* ---- Numbers */

/* Sets the interval from the values that equal the term's: @first and those before @beyond. */
static void
set_interval (Test *test, GbTermOp op, guint64 first, guint64 beyond, guint64 most)
{
  gboolean from_zero = op == GB_TERM_LESS || op == GB_TERM_AT_MOST;
  gboolean to_most = op == GB_TERM_MORE || op == GB_TERM_AT_LEAST;
  guint64 end = op == GB_TERM_LESS ? first : beyond;

  test->low = from_zero ? 0 : op == GB_TERM_MORE ? beyond : first;
  test->high = to_most ? most : end - 1;
  if (!to_most && end == 0)
    test->low = 1, test->high = 0;
}

static gboolean
bound_number (GbFilter *self, const GbTerm *term, Test *test, GError **error)
{
  GbType type = term->column->column.type;
  gboolean by_tick = test->kind == TEST_START || test->kind == TEST_END;
  g_autoptr (GbReader) reader = NULL;
  gint64 number = term->number;
  guint64 order;
  GbTick ticks[2];

  if (term->text == NULL)
    {
      test->low = test->high = by_tick ? GB_TICK_NEVER : G_MAXUINT64;
      return TRUE;
    }
  if (term->is_tick)
    {
      set_interval (test, term->op, term->number, term->number + 1, GB_TICK_NEVER - 1);
      return TRUE;
    }
  if (type == GB_TYPE_TIME
      && !gb_parse_time (term->text, gb_trace_get_time_scale (self->trace), &number))
    return gb_fail (error, GB_ERROR_USAGE, _ ("Times in this trace are plain numbers, not “%s”"),
                    term->text);
  if (!by_tick)
    {
      order = MIN (gb_order_of (type, number), G_MAXUINT64 - 1);
      set_interval (test, term->op, order, order + 1, G_MAXUINT64 - 1);
      return TRUE;
    }

  reader = gb_reader_new (gb_trace_get_store (self->trace));
  /* "Ended before T" must agree with a range that ends at T. */
  if (!(term->op == GB_TERM_EQUAL ? gb_clock_find_ticks : gb_clock_find_edges) (
          reader, (gint64[]){ number, number + 1 }, ticks, 2, error))
    return FALSE;
  set_interval (test, term->op, ticks[0], ticks[1], GB_TICK_NEVER - 1);
  return TRUE;
}

/* ---- Compiling */

static TestKind
kind_for (const GbColumnInfo *column)
{
  if (column->source <= GB_FROM_FREE_KEY)
    return column->source == GB_FROM_KEY       ? TEST_KEY
           : column->source == GB_FROM_VARIANT ? TEST_VARIANT
                                               : TEST_FREE_KEY;
  if (column->role == GB_COLUMN_START || column->role == GB_COLUMN_TIME)
    return TEST_START;
  return column->role == GB_COLUMN_END          ? TEST_END
         : column->role == GB_COLUMN_SIZE_CLASS ? TEST_SIZE_CLASS
                                                : TEST_NUMBER;
}

static Test *
compile_comparison (GbFilter *self, const GbTerm *term, GError **error)
{
  g_autoptr (Test) test = g_new0 (Test, 1);
  GbType type = term->column->column.type;

  test->kind = kind_for (term->column);
  test->getter = gb_getter_make (self->trace, term->column);
  self->needs |= test->kind == TEST_START ? GB_PART_BIT (GB_PART_START)
                 : test->kind == TEST_END ? GB_PART_BIT (GB_PART_END)
                                          : test->getter.needs;
  if (type != GB_TYPE_TEXT && type != GB_TYPE_STACK && !bound_number (self, term, test, error))
    return NULL;

  if (test->kind == TEST_KEY || test->kind == TEST_FREE_KEY)
    {
      test->answers = g_new (guint8, self->n_keys);
      (type == GB_TYPE_STACK ? answer_stacks : answer_keys) (self, term, test);
    }
  else if (test->kind == TEST_VARIANT || test->kind == TEST_SIZE_CLASS)
    {
      test->answers = g_new0 (guint8, GB_DROPPED + 1);
      for (guint i = 0; i < GB_N_VARIANTS; i++)
        test->answers[i] = value_passes (
            term, test, 0, test->kind == TEST_VARIANT ? gb_getter_at (&test->getter, 0, i) : i);
    }
  return g_steal_pointer (&test);
}

GB_VECTORIZED static void
combine (guint8 *restrict into, const guint8 *restrict from, gsize n, GbTermOp op)
{
  for (gsize i = 0; i < n; i++)
    into[i] = op == GB_TERM_AND ? into[i] & from[i] : into[i] | from[i];
}

GB_VECTORIZED static void
negate (guint8 *answers, gsize n)
{
  for (gsize i = 0; i < n; i++)
    answers[i] ^= 1;
}

static Test *
new_combination (GbTermOp op)
{
  Test *test = g_new0 (Test, 1);

  test->op = op;
  test->operands = g_ptr_array_new_with_free_func ((GDestroyNotify) test_free);
  return test;
}

/* Takes @operand.  Tests of the key merge into one, which comes first. */
static void
add_operand (GbFilter *self, Test *test, Test *operand)
{
  Test *first = test->operands->len > 0 ? test->operands->pdata[0] : NULL;

  if (operand->operands != NULL && operand->op == test->op && test->op != GB_TERM_NOT)
    {
      while (operand->operands->len > 0)
        add_operand (self, test, g_ptr_array_steal_index_fast (operand->operands, 0));
      test_free (operand);
    }
  else if (operand->kind == TEST_KEY && first != NULL && first->kind == TEST_KEY)
    {
      combine (first->answers, operand->answers, self->n_keys, test->op);
      test_free (operand);
    }
  else
    g_ptr_array_insert (test->operands, operand->kind == TEST_KEY ? 0 : -1, operand);
}

static Test *
compile (GbFilter *self, const GbTerm *term, GError **error)
{
  g_autoptr (Test) test = NULL;
  Test *only;

  if (term->operands == NULL)
    return compile_comparison (self, term, error);

  test = new_combination (term->op);
  for (guint i = 0; i < term->operands->len; i++)
    {
      Test *operand = compile (self, term->operands->pdata[i], error);

      if (operand == NULL)
        return NULL;
      add_operand (self, test, operand);
    }

  only = test->operands->len == 1 ? test->operands->pdata[0] : NULL;
  if (only == NULL || (term->op == GB_TERM_NOT && only->kind != TEST_KEY))
    return g_steal_pointer (&test);
  if (term->op == GB_TERM_NOT)
    negate (only->answers, self->n_keys);
  return g_ptr_array_steal_index (test->operands, 0);
}

GbFilter *
gb_filter_new (GbTrace *trace, const GbTable *table, const char *const *queries, GError **error)
{
  g_autoptr (GHashTable) stacks =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) gb_stacks_free);
  g_autoptr (GbFilter) self = g_new (GbFilter, 1);

  *self = (GbFilter){ trace, gb_trace_get_catalog (trace)->keys->len, 0, stacks,
                      new_combination (GB_TERM_AND) };
  for (; *queries != NULL; queries++)
    {
      g_autoptr (GbTerm) term = gb_term_parse (table, *queries, NULL, error);
      Test *test = term ? compile (self, term, error) : NULL;

      if (test == NULL)
        return NULL;
      add_operand (self, self->root, test);
    }
  self->stacks = NULL;
  return g_steal_pointer (&self);
}

void
gb_filter_free (GbFilter *self)
{
  test_free (self->root);
  g_free (self);
}

static const Test *
find_key_test (const GbFilter *self)
{
  const Test *first = self->root->operands->len > 0 ? self->root->operands->pdata[0] : NULL;

  return first != NULL && first->kind == TEST_KEY ? first : NULL;
}

const guint8 *
gb_filter_get_keys (const GbFilter *self)
{
  const Test *test = find_key_test (self);

  return test ? test->answers : NULL;
}

gboolean
gb_filter_tests_rows (const GbFilter *self)
{
  return self->root->operands->len > (find_key_test (self) != NULL);
}

guint
gb_filter_get_needs (const GbFilter *self)
{
  return self->needs;
}

static gboolean
can_test_kinds (const GbFilter *self, const Test *test, const guint32 *kin)
{
  for (guint key = 0; test->kind == TEST_KEY && key < self->n_keys; key++)
    if (test->answers[key] != test->answers[kin[key]])
      return FALSE;
  for (guint i = 0; test->kind == TEST_COMBINED && i < test->operands->len; i++)
    if (!can_test_kinds (self, test->operands->pdata[i], kin))
      return FALSE;
  return test->kind == TEST_KEY || test->kind == TEST_COMBINED || test->kind == TEST_SIZE_CLASS
         || (test->kind == TEST_NUMBER && test->getter.info->role == GB_COLUMN_SIZE);
}

gboolean
gb_filter_can_test_kinds (const GbFilter *self, const guint32 *kin)
{
  return can_test_kinds (self, self->root, kin);
}

/* ---- Testing */

GB_VECTORIZED static void
test_interval (const guint64 *restrict values, guint8 *restrict passes, guint n, guint64 low,
               guint64 high)
{
  for (guint i = 0; i < n; i++)
    passes[i] = (values[i] >= low) & (values[i] <= high);
}

static void
run_on_values (const Test *test, const GbRows *rows, guint8 *passes)
{
  g_autofree gint64 *values = g_new (gint64, rows->n);
  GbType type = test->getter.info->column.type;

  gb_getter_fill (&test->getter, rows, values);
  if (test->kind == TEST_SIZE_CLASS)
    for (guint i = 0; i < rows->n; i++)
      passes[i] = test->answers[values[i]];
  else
    {
      gb_order_all (type, values, rows->n);
      test_interval ((const guint64 *) values, passes, rows->n, test->low, test->high);
    }
}

static void
run (const Test *test, const GbRows *rows, guint8 *passes)
{
  const guint64 *keys = test->kind == TEST_KEY ? rows->keys : rows->free_keys;
  g_autofree guint8 *others = NULL;

  switch (test->kind)
    {
    case TEST_KEY:
    case TEST_FREE_KEY:
      for (guint i = 0; i < rows->n; i++)
        passes[i] = test->answers[keys[i]];
      break;
    case TEST_VARIANT:
      for (guint i = 0; i < rows->n; i++)
        passes[i] = test->answers[rows->variants[i]];
      break;
    case TEST_START:
    case TEST_END:
      test_interval (test->kind == TEST_START ? rows->starts : rows->ends, passes, rows->n,
                     test->low, test->high);
      break;
    case TEST_COMBINED:
      others = g_new (guint8, rows->n);
      memset (passes, 1, rows->n);
      for (guint i = 0; i < test->operands->len; i++)
        {
          run (test->operands->pdata[i], rows, i == 0 ? passes : others);
          if (i > 0)
            combine (passes, others, rows->n, test->op);
        }
      if (test->op == GB_TERM_NOT)
        negate (passes, rows->n);
      break;
    default:
      run_on_values (test, rows, passes);
    }
}

GB_VECTORIZED static void
drop_failures (guint8 *restrict variants, const guint8 *restrict passes, guint n)
{
  for (guint i = 0; i < n; i++)
    variants[i] |= passes[i] ? 0 : GB_DROPPED;
}

void
gb_filter_apply (const GbFilter *self, GbRows *rows)
{
  g_autofree guint8 *passes = g_new (guint8, rows->n);

  for (guint t = find_key_test (self) != NULL; t < self->root->operands->len; t++)
    {
      run (self->root->operands->pdata[t], rows, passes);
      drop_failures (rows->variants, passes, rows->n);
    }
}
