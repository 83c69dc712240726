/* test-pivot.c: stack trees, flips and row operations, against the model's own stacks. */
#include "analysis/pivot/gb-pivot.h"
#include "analysis/view/gb-expr.h"
#include "lib/gb-model.h"
#include "lib/gb-test.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order of the call */
typedef struct
{
  GbFlip flip;
  const char *name;
  gboolean by_module;
} Flip;

static const Flip flips[] = {
  { GB_FLIP_NONE },
  { GB_FLIP_NONE, NULL, TRUE },
  { GB_FLIP_CALLERS, "app!walk" },
  { GB_FLIP_CALLERS, "walk" },
  { GB_FLIP_CALLEES, "walk" },
  { GB_FLIP_CALLEES, "app!operator[]" },
  { GB_FLIP_CALLERS, "libc", TRUE },
  { GB_FLIP_CALLEES, "libc", TRUE },
};

static GbModel *
new_model (guint n_events)
{
  g_autofree char *name = g_strdup_printf ("%u.goldbar", n_events);
  g_autofree char *path = gb_test_path (name);

  return gb_model_new (path, n_events, 0);
}

/* The frames, each followed by a line end, as the flip shows them; NULL if it drops the stack. */
static char *
flip_stack (GStrv stack, const Flip *flip)
{
  g_autoptr (GPtrArray) frames = g_ptr_array_new_with_free_func (g_free);
  int outermost = -1, innermost = -1;
  GString *text;

  for (; *stack != NULL; stack++)
    {
      const char *bang = strchr (*stack, '!');
      g_autofree char *frame =
          flip->by_module ? g_strndup (*stack, bang - *stack) : g_strdup (*stack);

      if (flip->by_module && frames->len > 0 && g_str_equal (frame, frames->pdata[frames->len - 1]))
        continue;
      if (flip->name != NULL
          && (g_str_equal (frame, flip->name) || g_str_equal (bang + 1, flip->name)))
        innermost = frames->len, outermost = outermost < 0 ? innermost : outermost;
      g_ptr_array_add (frames, g_steal_pointer (&frame));
    }
  if (flip->flip != GB_FLIP_NONE && innermost < 0)
    return NULL;

  text = g_string_new (NULL);
  for (int i = flip->flip == GB_FLIP_CALLERS ? innermost : MAX (outermost, 0);
       i >= 0 && i < (int) frames->len; i += flip->flip == GB_FLIP_CALLERS ? -1 : 1)
    g_string_append_printf (text, "%s\n", (char *) frames->pdata[i]);
  return g_string_free (text, FALSE);
}

static GbPage *
read_all (GbPivot *pivot)
{
  GbPage *page = gb_pivot_read (pivot, 0, G_MAXINT, NULL, NULL);

  g_assert_cmpuint (page->n_rows, ==, gb_pivot_get_n_rows (pivot));
  return page;
}

static gint64
number_in (const GbRow *row, guint cell)
{
  return g_ascii_strtoll (row->cells[cell].plain, NULL, 10);
}

/* The row's count and peak, from the blocks whose flipped stack starts with its path. */
static void
check_row (const GbModel *model, char **stacks, const GbRow *row, GStrv path)
{
  g_autoptr (GString) prefix = g_string_new (NULL);
  gint64 count = 0, level = 0, peak = 0;

  for (guint i = 1; path[i] != NULL && (row->kind != GB_ROW_SELF || path[i + 1] != NULL); i++)
    g_string_append_printf (prefix, "%s\n", path[i]);
  for (gint64 at = 0; at < model->whole_end; at++)
    {
      gint32 step = g_array_index (model->steps, gint32, at);
      const GbModelBlock *block = gb_model_block (model, ABS (step) - 1);
      const char *stack = stacks[block->stack];

      if (stack == NULL || !g_str_equal (path[0], gb_model_name_process (block->process))
          || !(row->kind == GB_ROW_SELF ? g_str_equal (stack, prefix->str)
                                        : g_str_has_prefix (stack, prefix->str)))
        continue;
      count += step > 0;
      level += step > 0 ? block->size : -block->size;
      peak = MAX (peak, level);
    }
  g_assert_cmpint (count, >, 0);
  g_assert_cmpint (number_in (row, 0), ==, count);
  g_assert_cmpint (number_in (row, 1), ==, peak);
}

/* A frame's query must select its blocks from the unflipped table. */
static void
check_query (const GbModel *model, GbPivot *pivot, guint64 index, const GbRow *row)
{
  g_autoptr (GbView) view = gb_test_view ("heap", "", "count");
  g_autofree char *query = gb_pivot_dup_query (pivot, index, NULL, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GbResult) result = NULL;

  gb_view_add_filter (view, query);
  result = gb_result_new_total (model->trace, view, NULL, NULL, &error);
  g_assert_no_error (error);
  g_assert_cmpint (gb_result_next (result, NULL)->number, ==, number_in (row, 0));
}

static void
test_flips (void)
{
  g_autoptr (GbModel) model = new_model (1500);

  for (const Flip *flip = flips; flip < flips + G_N_ELEMENTS (flips); flip++)
    {
      g_autoptr (GbView) view = gb_test_view ("heap", "process,stack", "count,peak");
      g_autoptr (GPtrArray) stacks = g_ptr_array_new_with_free_func (g_free);
      g_autoptr (GbPivot) pivot = NULL;
      g_autoptr (GbPage) page = NULL;
      gint64 in_last_rows = 0;

      for (guint s = 0; s < model->stacks->len; s++)
        g_ptr_array_add (stacks, flip_stack (model->stacks->pdata[s], flip));
      gb_view_set_flip (view, flip->flip, flip->name, flip->by_module);
      pivot = gb_pivot_new (model->trace, view, NULL, NULL, NULL);
      g_assert_true (gb_pivot_expand_all (pivot, 100, NULL, NULL));
      page = read_all (pivot);

      for (guint i = 0; i < page->n_rows; i++)
        {
          g_auto (GStrv) path = gb_pivot_dup_path (pivot, i);

          check_row (model, (char **) stacks->pdata, &page->rows[i], path);
          if (page->rows[i].depth > 0 || flip->flip == GB_FLIP_NONE)
            check_query (model, pivot, i, &page->rows[i]);
          in_last_rows += page->rows[i].holds_leaves ? number_in (&page->rows[i], 0) : 0;
          if (page->rows[i].parent != GB_NO_ROW)
            g_assert_cmpuint (page->rows[page->rows[i].parent].depth + 1, ==, page->rows[i].depth);
        }
      g_assert_cmpint (in_last_rows, >, 0);
      g_assert_cmpint (in_last_rows, ==, g_ascii_strtoll (page->totals[0].plain, NULL, 10));
    }
}

static char *
dup_labels (GbPivot *pivot)
{
  g_autoptr (GbPage) page = read_all (pivot);
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < page->n_rows; i++)
    g_string_append_printf (text, "%u %s %s\n", page->rows[i].depth, page->rows[i].label,
                            page->rows[i].cells[0].plain);
  return g_string_free (text, FALSE);
}

static void
test_expansion_carries_over (void)
{
  g_autoptr (GbModel) model = new_model (600);
  g_autoptr (GbView) view = gb_test_view ("heap", "stack,type", "size,peak");
  g_autoptr (GbPivot) pivot = gb_pivot_new (model->trace, view, NULL, NULL, NULL);
  g_autoptr (GbPivot) again = gb_pivot_new (model->trace, view, NULL, NULL, NULL);
  g_autoptr (GVariant) expansion = NULL;
  g_autofree char *before = NULL;
  g_autofree char *after = NULL;

  for (guint i = 0; i < 200; i++)
    {
      guint64 row = g_test_rand_int_range (0, gb_pivot_get_n_rows (pivot));

      if (i % 9 == 0 && i < 150)
        gb_pivot_collapse (pivot, row);
      else
        g_assert_true (gb_pivot_expand (pivot, row, NULL, NULL, NULL));
    }
  g_assert_cmpuint (gb_pivot_get_n_rows (pivot), >, 20);
  expansion = gb_pivot_save_expansion (pivot);
  g_assert_true (gb_pivot_restore_expansion (again, expansion, NULL, NULL));
  before = dup_labels (pivot);
  after = dup_labels (again);
  g_assert_cmpstr (after, ==, before);
}

static void
test_find_visits_every_match (void)
{
  g_autoptr (GbModel) model = new_model (600);

  for (guint round = 0; round < 6; round++)
    {
      g_autoptr (GbView) view = gb_test_view ("heap", "process,stack", "count");
      g_autoptr (GbPivot) open = NULL;
      g_autoptr (GbPivot) closed = NULL;
      g_autoptr (GbPage) page = NULL;
      guint64 row = GB_NO_ROW;
      guint n_found = 0;

      gb_view_set_flip (view, round / 2, "walk", FALSE);
      open = gb_pivot_new (model->trace, view, NULL, NULL, NULL);
      closed = gb_pivot_new (model->trace, view, NULL, NULL, NULL);
      gb_pivot_expand_all (open, 100, NULL, NULL);
      page = read_all (open);
      for (guint i = 0; i < page->n_rows; i++)
        {
          guint wanted = round % 2 ? page->n_rows - 1 - i : i;
          g_auto (GStrv) want = NULL;
          g_auto (GStrv) got = NULL;

          if (!strstr (page->rows[wanted].label, "gfx"))
            continue;
          g_assert_true (gb_pivot_find (closed, "GFX", round % 2, &row, NULL, NULL));
          want = gb_pivot_dup_path (open, wanted);
          got = gb_pivot_dup_path (closed, row);
          g_assert_cmpstrv (got, want);
          n_found++;
        }
      g_assert_cmpuint (n_found, >, 2);
      g_assert_true (gb_pivot_find (closed, "nowhere", round % 2, &row, NULL, NULL));
      g_assert_cmpuint (row, ==, GB_NO_ROW);
    }
}

/* Enough leaves that only a window of them is kept. */
static void
test_leaves_by_position (void)
{
  g_autoptr (GbModel) model = new_model (700000);
  g_autoptr (GbView) view = gb_test_view ("heap", "impact", "count");
  g_autoptr (GbPivot) pivot = gb_pivot_new (model->trace, view, NULL, NULL, NULL);
  g_autoptr (GPtrArray) transient = g_ptr_array_new ();

  for (guint i = 0; i < model->blocks->len; i++)
    if (gb_model_block (model, i)->end < model->whole_end)
      g_ptr_array_add (transient, gb_model_block (model, i));
  g_assert_true (gb_pivot_expand (pivot, 0, NULL, NULL, NULL));
  g_assert_cmpuint (gb_pivot_get_n_rows (pivot), ==, transient->len + 2);

  for (guint round = 0; round < 6; round++)
    {
      guint first =
          round == 0 ? transient->len - 30 : (guint) g_test_rand_int_range (0, transient->len - 30);
      g_autoptr (GbPage) page = gb_pivot_read (pivot, 1 + first, 30, NULL, NULL);

      for (guint i = 0; i < 30; i++)
        {
          const GbModelBlock *block = transient->pdata[first + i];

          g_assert_cmpint (page->rows[i].kind, ==, GB_ROW_LEAF);
          g_assert_cmpuint (page->rows[i].origin.address, ==, block->address);
          g_assert_cmpint (page->rows[i].origin.size, ==, block->size);
        }
    }
}

static int
compare_blocks (gconstpointer a, gconstpointer b, gpointer sort)
{
  const GbModelBlock *left = a, *right = b;
  gint64 order = strstr (sort, "size") ? left->size - right->size : left->start - right->start;

  order = *(const char *) sort == '-' ? -order : order;
  order = order != 0 ? order : left->start - right->start;
  return (order > 0) - (order < 0);
}

/* The first rows are found in a way of their own, so read on past them and come back. */
static void
test_first_leaves (void)
{
  static const char *const sorts[] = { "-size", "size", "-start", "start" };
  g_autoptr (GbModel) model = new_model (650000);

  for (guint s = 0; s < G_N_ELEMENTS (sorts); s++)
    {
      g_autoptr (GbView) view = gb_test_view ("heap", "", "size,start");
      g_autoptr (GArray) blocks = g_array_copy (model->blocks);
      g_autoptr (GbPivot) pivot = NULL;

      view->sort = g_strdup (sorts[s]);
      pivot = gb_pivot_new (model->trace, view, NULL, NULL, NULL);
      g_assert_cmpuint (gb_pivot_get_n_rows (pivot), ==, blocks->len);
      g_array_sort_with_data (blocks, compare_blocks, (gpointer) sorts[s]);
      for (guint round = 0; round < 3; round++)
        {
          guint first = round == 1 ? 100000 : 0;
          g_autoptr (GbPage) page = gb_pivot_read (pivot, first, round ? 50 : 2500, NULL, NULL);

          for (guint i = 0; i < page->n_rows; i++)
            {
              const GbModelBlock *block = &g_array_index (blocks, GbModelBlock, first + i);

              g_assert_cmpuint (page->rows[i].origin.address, ==, block->address);
              g_assert_cmpint (page->rows[i].origin.size, ==, block->size);
            }
        }
    }
}

static gint64
count_starts (const GbModel *model, const char *name, gint64 before)
{
  gint64 count = 0;

  for (guint i = 0; i < model->blocks->len; i++)
    count += g_str_has_prefix (gb_model_name_process (gb_model_block (model, i)->process), name)
             && gb_model_block (model, i)->start < gb_model_find_ordinal (model, before);
  return count;
}

static void
test_comparison (void)
{
  g_autoptr (GbModel) now = new_model (900);
  g_autoptr (GbModel) before = new_model (500);
  g_autoptr (GbView) view = gb_test_view ("heap", "process,stack", "count");
  GbBaseline baseline = { before->trace, { 0, 20000 } };
  g_autoptr (GbPivot) pivot = gb_pivot_new (now->trace, view, &baseline, NULL, NULL);
  g_autoptr (GPtrArray) flat = gb_test_list_rows (now->trace, view, &baseline);
  g_autoptr (GbPage) page = NULL;
  guint n_last = 0;

  gb_pivot_expand_all (pivot, 100, NULL, NULL);
  page = read_all (pivot);
  for (guint i = 0; i < page->n_rows; i++)
    {
      const GbRow *row = &page->rows[i];
      g_auto (GStrv) path = gb_pivot_dup_path (pivot, i);
      g_autofree char *stack = NULL;
      g_autofree char *want = NULL;

      if (row->depth == 0)
        g_assert_cmpint (number_in (row, 0), ==,
                         count_starts (now, row->label, GB_TIME_END)
                             - count_starts (before, row->label, 20000));
      if (row->expandable)
        continue;
      if (row->kind == GB_ROW_SELF)
        g_clear_pointer (&path[row->depth], g_free);
      stack = g_strjoinv (";", path + 1);
      want = g_strjoin ("|", path[0], stack, row->cells[0].plain, NULL);
      g_assert_true (g_ptr_array_find_with_equal_func (flat, want, g_str_equal, NULL));
      n_last++;
    }
  g_assert_cmpuint (n_last, ==, flat->len);
}

static void
test_flame_fills_its_parent (void)
{
  g_autoptr (GbModel) model = new_model (900);
  g_autoptr (GbView) view = gb_test_view ("heap", "process,stack", "size");
  g_autoptr (GbPivot) pivot = gb_pivot_new (model->trace, view, NULL, NULL, NULL);
  g_autoptr (GArray) boxes = gb_pivot_list_flame (pivot, NULL, 0, 0, NULL, NULL);
  double total = 0;

  for (guint i = 0; i < model->blocks->len; i++)
    total += gb_model_block (model, i)->size;
  g_assert_cmpuint (boxes->len, >, 50);
  for (guint i = 0; i < boxes->len; i++)
    {
      const GbFlameBox *box = &g_array_index (boxes, GbFlameBox, i);
      const GbFlameBox *parent =
          box->parent < 0 ? &(GbFlameBox){ .width = 1 } : box - i + box->parent;

      g_assert_cmpfloat_with_epsilon (box->width, box->weight / total, 1e-9);
      g_assert_cmpfloat (box->left, >=, parent->left);
      g_assert_cmpfloat (box->left + box->width, <=, parent->left + parent->width + 1e-9);
    }
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/pivot/flips", test_flips);
  g_test_add_func ("/pivot/expansion-carries-over", test_expansion_carries_over);
  g_test_add_func ("/pivot/find-visits-every-match", test_find_visits_every_match);
  g_test_add_func ("/pivot/first-leaves", test_first_leaves);
  g_test_add_func ("/pivot/leaves-by-position", test_leaves_by_position);
  g_test_add_func ("/pivot/comparison", test_comparison);
  g_test_add_func ("/pivot/flame-fills-its-parent", test_flame_fills_its_parent);
  return g_test_run ();
}
