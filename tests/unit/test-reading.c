/* test-reading.c: a pivot that folds library frames and reads stacks outwards, opened at random. */
#include "../lib/gb-model.h"
#include "../lib/gb-test.h"
#include "analysis/pivot/gb-pivot.h"
#include "document/gb-document.h"

#define HEADER                                                                                     \
  "BeginHeader\n"                                                                                  \
  "HeapAlloc, TimeStamp, Process Name ( PID), ThreadID, HeapHandle, Address, Size, Source\n"       \
  "Stack, TimeStamp, ThreadID, No., Address, Image!Function\nEndHeader\n"

/* A block for each of @stacks, which has a letter for each frame.  Capitals are library code. */
static GbTrace *
make_trace (const char *const *stacks)
{
  g_autoptr (GString) text = g_string_new (HEADER);
  g_autoptr (GbDocument) document = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;

  for (guint i = 1; stacks[i - 1] != NULL; i++)
    {
      const char *stack = stacks[i - 1];

      g_string_append_printf (text, "HeapAlloc, %u, a.exe (1), 2, 0x1, 0x%x00, 0x10, LOWFRAG\n", i,
                              i);
      for (gsize n = strlen (stack), at = n; at > 0; at--)
        g_string_append_printf (text, "Stack, %u, 2, %zu, 0x%x, a!%s%c\n", i, n - at + 1,
                                stack[at - 1], g_ascii_isupper (stack[at - 1]) ? "std::" : "",
                                stack[at - 1]);
    }
  path = gb_test_write_file ("trace.txt", text->str);
  document = gb_document_open (path, NULL, NULL, &error);
  g_assert_no_error (error);
  return gb_document_dup_trace (document);
}

static void
assert_rows (GbPivot *pivot, const char *expected)
{
  g_autoptr (GbPage) page = gb_pivot_read (pivot, 0, 100, NULL, NULL);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < page->n_rows; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "", page->rows[i].shown);
  g_string_replace (text, "a!", "", 0);
  g_string_replace (text, "std::", "", 0);
  g_assert_cmpstr (text->str, ==, expected);
}

static void
test_runs_fold_and_open (void)
{
  g_autoptr (GbTrace) trace = make_trace ((const char *[]){ "ABCmfXYZ", NULL });
  g_autoptr (GbView) view = gb_test_view ("heap", "stack", "size");
  g_autoptr (GbPivot) pivot = gb_pivot_new_for_reading (trace, view, NULL, NULL, NULL);
  guint64 row = GB_NO_ROW;

  assert_rows (pivot, "A (+2 frames)");
  gb_pivot_expand_heaviest (pivot, 0.5, NULL, NULL);
  assert_rows (pivot, "A (+2 frames), m, f, X (+2 frames)");
  g_assert_cmpuint (gb_pivot_get_heaviest_child (pivot, 0), ==, 1);
  gb_pivot_expand (pivot, 3, NULL, NULL, NULL);
  assert_rows (pivot, "A (+2 frames), m, f, X, Y, Z");
  gb_pivot_find (pivot, "std::B", FALSE, &row, NULL, NULL);
  assert_rows (pivot, "A, B, C, m, f, X, Y, Z");
  g_assert_cmpuint (row, ==, 1);
}

static void
test_stacks_follow_their_function (void)
{
  g_autoptr (GbTrace) trace = make_trace ((const char *[]){ "mgfXY", "mgfX", "mfX", NULL });
  g_autoptr (GbView) view = gb_test_view ("heap", "blame,stack", "size");
  g_autoptr (GbPivot) pivot = gb_pivot_new_for_reading (trace, view, NULL, NULL, NULL);

  gb_pivot_expand_all (pivot, G_MAXUINT, NULL, NULL);
  assert_rows (pivot, "f, f, g, m, m");
}

static void
check_page (GbTrace *trace, GbPivot *pivot)
{
  g_autoptr (GbPage) page = gb_pivot_read (pivot, 0, 10000, NULL, NULL);

  g_assert_cmpuint (page->n_rows, ==, gb_pivot_get_n_rows (pivot));
  for (guint i = 0; i < page->n_rows; i++)
    {
      const GbRow *row = &page->rows[i];
      g_autoptr (GbPage) alone = gb_pivot_read (pivot, i, 1, NULL, NULL);
      g_autofree char *query = gb_pivot_dup_query (pivot, i, NULL, NULL);
      g_autoptr (GbView) view = gb_test_view ("heap", "", "size");
      g_autoptr (GbResult) total = NULL;

      g_assert_cmpstr (alone->rows[0].shown, ==, row->shown);
      g_assert_cmpuint (alone->rows[0].parent, ==, row->parent);
      g_assert_true (row->parent == GB_NO_ROW
                     || (row->parent < i && page->rows[row->parent].expanded));
      gb_view_add_filter (view, query);
      total = gb_result_new_total (trace, view, NULL, NULL, NULL);
      g_assert_cmpint (gb_result_next (total, NULL)->number, ==,
                       g_ascii_strtoll (row->cells[0].plain, NULL, 10));
    }
}

static void
test_rows_stay_true (void)
{
  static const char *const groups[] = { "stack", "blame,stack", "function,stack", "stack,blame" };
  g_auto (GStrv) stacks = g_new0 (char *, 13);
  g_autoptr (GbTrace) trace = NULL;

  for (guint i = 0; i < 12; i++)
    {
      stacks[i] = g_strnfill (g_test_rand_int_range (0, 10), 'A');
      for (char *at = stacks[i]; *at != '\0'; at++)
        *at = "AAAABfg"[g_test_rand_int_range (0, 7)];
    }
  trace = make_trace ((const char *const *) stacks);
  for (guint g = 0; g < G_N_ELEMENTS (groups); g++)
    {
      g_autoptr (GbView) view = gb_test_view ("heap", groups[g], "size");
      g_autoptr (GbPivot) pivot = gb_pivot_new_for_reading (trace, view, NULL, NULL, NULL);

      for (guint step = 0; step < 60; step++)
        {
          guint64 row = g_test_rand_int_range (0, (int) gb_pivot_get_n_rows (pivot));
          g_autoptr (GVariant) expansion = gb_pivot_save_expansion (pivot);

          if (step % 7 == 0)
            gb_pivot_collapse (pivot, row);
          else if (step % 11 == 0)
            gb_pivot_restore_expansion (pivot, expansion, NULL, NULL);
          else if (step % 13 == 1)
            gb_pivot_expand_heaviest (pivot, 0, NULL, NULL);
          else if (step % 9 == 0)
            gb_pivot_find (pivot, "std::B", FALSE, &row, NULL, NULL);
          else
            gb_pivot_expand (pivot, row, NULL, NULL, NULL);
          check_page (trace, pivot);
        }
    }
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/reading/runs-fold-and-open", test_runs_fold_and_open);
  g_test_add_func ("/reading/stacks-follow-their-function", test_stacks_follow_their_function);
  g_test_add_func ("/reading/rows-stay-true", test_rows_stay_true);
  return g_test_run ();
}
