/* gb-fuzz-settings.c: the targets for what is applied to a trace: queries and settings. */
#include "fuzz/gb-fuzz.h"

#include "analysis/pivot/gb-result.h"
#include "analysis/view/gb-expr.h"
#include "document/options/gb-presets.h"
#include "settings/gb-stack-tags.h"
#include "settings/gb-suppressions.h"
#include "settings/gb-wpa-profile.h"
#include "sql/gb-sql.h"

#define XPERF_EXAMPLE 1

static GbTrace *
new_example (const GbTraceOptions *options)
{
  return gb_trace_new (gb_fuzz_get_examples ()->pdata[XPERF_EXAMPLE], options);
}

/* The number of rows of the heap table that meet @query, or -1 if it is refused. */
static gint64
count_rows (GbTrace *trace, const char *query)
{
  g_autoptr (GbView) view = gb_view_new (gb_table_find ("heap", NULL));
  g_autoptr (GbResult) result = NULL;
  const GbValue *row;

  gb_view_place_column (view, "count", FALSE, 0);
  if (query != NULL)
    gb_view_add_filter (view, query);
  result = gb_result_new_total (trace, view, NULL, NULL, NULL);
  row = result != NULL ? gb_result_next (result, NULL) : NULL;
  return row != NULL ? row->number : -1;
}

/* A query and its opposite must share the rows between them. */
void
gb_fuzz_query (GBytes *bytes)
{
  g_autofree char *query = gb_fuzz_dup_text (bytes);
  g_autofree char *opposite = NULL;
  g_autoptr (GbTrace) trace = new_example (NULL);
  GError *error = NULL;
  guint position = 0;
  gboolean sound = gb_expr_check (gb_table_find ("heap", NULL), query, &position, &error);
  gint64 inside, outside;
  GbRange range;

  gb_fuzz_check_outcome (sound, &error);
  g_assert_cmpuint (position, <=, strlen (query));
  gb_fuzz_check_outcome (gb_range_parse (&range, trace, query, &error), &error);
  if (!sound)
    return;
  opposite = gb_expr_any ((const char *const[]){ query, NULL }, TRUE);
  inside = count_rows (trace, query);
  outside = count_rows (trace, opposite);
  if (inside >= 0 && outside >= 0)
    g_assert_cmpint (inside + outside, ==, count_rows (trace, NULL));
}

/* Only compiles, since a statement may rightly run for ever. */
void
gb_fuzz_sql (GBytes *bytes)
{
  g_autofree char *query = gb_fuzz_dup_text (bytes);
  g_autoptr (GbTrace) trace = new_example (NULL);
  GError *error = NULL;
  g_autoptr (GbSql) sql = gb_sql_new (trace, &GB_RANGE_WHOLE, query, NULL, NULL, &error);

  gb_fuzz_check_outcome (sql != NULL, &error);
}

/* A view that loads must survive being saved. */
void
gb_fuzz_view (GBytes *bytes)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GKeyFile) saved = g_key_file_new ();
  g_autofree char *text = gb_fuzz_dup_text (bytes);
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbView) view = NULL;
  g_autoptr (GbView) again = NULL;
  g_autofree char *group = NULL;
  GError *error = NULL;

  if (!g_key_file_load_from_data (file, text, -1, G_KEY_FILE_NONE, NULL)
      || !(group = g_key_file_get_start_group (file)))
    return;
  view = gb_view_load (file, group, &error);
  gb_fuzz_check_outcome (view != NULL, &error);
  if (view == NULL)
    return;
  gb_view_save (view, saved, group);
  again = gb_view_load (saved, group, &error);
  g_assert_no_error (error);
  g_assert_true (gb_view_equal (view, again));
  gb_fuzz_ask_view (trace = new_example (NULL), view);
}

/* The input is the user's file of presets.  Saving one more must keep the others. */
void
gb_fuzz_presets (GBytes *bytes)
{
  const GbTable *table = gb_table_find ("heap", NULL);
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) before = NULL;
  g_autoptr (GPtrArray) after = NULL;
  g_autoptr (GbView) view = NULL;
  GError *error = NULL;
  gboolean saved;

  g_free (gb_fuzz_write_file ("goldbar/presets/heap.ini", bytes));
  before = gb_presets_list (table, warnings);
  view = gb_view_copy (before->pdata[0]);
  g_free (view->name);
  view->name = g_compute_checksum_for_bytes (G_CHECKSUM_MD5, bytes); /* not in the input */
  saved = gb_presets_save (view, &error);
  gb_fuzz_check_outcome (saved, &error);

  after = gb_presets_list (table, warnings);
  g_assert_cmpuint (after->len, ==, before->len + saved);
  for (guint i = 0; i < before->len; i++)
    g_assert_true (gb_view_equal (before->pdata[i], after->pdata[i]));
}

void
gb_fuzz_profile (GBytes *bytes)
{
  GError *error = NULL;
  g_autoptr (GbWpaProfile) profile = gb_wpa_profile_parse (bytes, "fuzz.wpaProfile", NULL, &error);

  gb_fuzz_check_outcome (profile != NULL, &error);
  for (guint i = 0; profile != NULL && i < profile->views->len; i++)
    {
      gb_view_normalize (profile->views->pdata[i], &error);
      g_assert_no_error (error);
    }
}

static void
ask_with_rules (const GbTraceOptions *options)
{
  g_autoptr (GbTrace) trace = new_example (options);

  g_assert_cmpint (count_rows (trace, options->stack_tags ? "[stack_tag]:~=a" : "[leaked]:>0"), >=,
                   0);
}

void
gb_fuzz_stack_tags (GBytes *bytes)
{
  g_autoptr (GPtrArray) notes = g_ptr_array_new_with_free_func (g_free);
  GError *error = NULL;
  g_autofree char *path = gb_fuzz_write_file ("fuzz.stacktags", bytes);
  g_autoptr (GbStackRules) rules =
      gb_stack_tags_load ((const char *[]){ path, NULL }, notes, &error);

  gb_fuzz_check_outcome (rules != NULL, &error);
  if (rules != NULL)
    ask_with_rules (&(GbTraceOptions){ .stack_tags = rules });
}

void
gb_fuzz_suppressions (GBytes *bytes)
{
  g_autoptr (GPtrArray) notes = g_ptr_array_new_with_free_func (g_free);
  GError *error = NULL;
  g_autofree char *path = gb_fuzz_write_file ("fuzz.supp", bytes);
  g_autoptr (GbStackRules) rules =
      gb_suppressions_load ((const char *[]){ path, NULL }, NULL, notes, &error);

  gb_fuzz_check_outcome (rules != NULL, &error);
  if (rules != NULL)
    ask_with_rules (&(GbTraceOptions){ .suppressions = rules });
}
