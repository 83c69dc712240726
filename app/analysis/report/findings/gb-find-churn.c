/* gb-find-churn.c: where the heap works hardest, if it works hard enough to matter. */
#include "analysis/report/findings/gb-topics-private.h"

#define LEAST_CALLS 10000
#define LEAST_TEMPORARY 1000
#define LEAST_COPIED (1 << 20)

static GbFinding *
find_most (GbInquest *inquest, const GbTable *table, const char *column, gint64 least,
           const char *id, const char *title)
{
  g_autoptr (GbView) view = gb_inquest_new_view (table, GB_SITE, column, NULL);
  gint64 total = gb_inquest_total (inquest, inquest->trace, view, column);
  GbFinding *finding;

  if (total < least)
    return NULL;
  finding = gb_inquest_add (inquest, id, title, gb_view_copy (view));
  finding->count = total;
  gb_inquest_add_sites (inquest, finding, total, g_str_equal (column, "count"));
  return finding;
}

static void
find_copies (GbInquest *inquest, const GbTable *table)
{
  g_autoptr (GbView) view = gb_inquest_new_view (table, GB_SITE, "size", NULL);
  gint64 bytes = gb_inquest_total (inquest, inquest->trace, view, "size");
  GbFinding *finding;

  if (bytes < LEAST_COPIED)
    return;
  finding = gb_inquest_add (inquest, "copied", _ ("Copied"), gb_view_copy (view));
  finding->bytes = bytes;
  finding->count = gb_inquest_total (inquest, inquest->trace, view, "count");
  finding->headline = g_strdup_printf (_ ("%s, as realloc moved blocks"), gb_size_text (bytes));
  gb_inquest_add_sites (inquest, finding, bytes, TRUE);
}

void
gb_find_churn (GbInquest *inquest)
{
  const GbTable *heap = gb_inquest_find_table (inquest, "heap");
  const GbTable *copies = gb_inquest_find_table (inquest, "copies");
  GbFinding *finding;

  if (heap == NULL)
    return;
  if ((finding = find_most (inquest, heap, "count", LEAST_CALLS, "calls", _ ("Calls"))))
    {
      finding->bytes = gb_inquest_total (inquest, inquest->trace, finding->view, "size");
      finding->headline =
          g_strdup_printf (_ ("%s allocations, of %s in all"), gb_count_text (finding->count),
                           gb_size_text (finding->bytes));
    }
  if ((finding =
           find_most (inquest, heap, "temporary", LEAST_TEMPORARY, "temporary", _ ("Temporary"))))
    finding->headline = g_strdup_printf (_ ("%s blocks were freed before any other call"),
                                         gb_count_text (finding->count));
  if (copies != NULL)
    find_copies (inquest, copies);
}
