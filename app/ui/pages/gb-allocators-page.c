/* gb-allocators-page.c: problems, totals and the top outstanding allocations of every allocator.
 *
 * One row of the three lists is picked at a time, and its stacks show at the side, or below.
 */
#include "analysis/report/gb-overview.h"
#include "analysis/schema/gb-names.h"
#include "base/gb-units.h"
#include "draw/gb-axis.h"
#include "ui/pages/gb-tab-page.h"
#include "ui/table/gb-grid.h"
#include "ui/table/gb-list-rows.h"
#include "ui/widgets/gb-breakpoint.h"
#include "ui/widgets/gb-busy.h"
#include "ui/widgets/gb-prose.h"

#define CHANNEL 1
#define MAX_FRAMES 300
#define MAX_CALLERS 8
#define NARROW_WIDTH 950

typedef enum
{
  PROBLEMS,
  TOTALS,
  OUTSTANDING,
  N_LISTS
} List;

#define GB_TYPE_ALLOCATORS_PAGE (gb_allocators_page_get_type ())
G_DECLARE_FINAL_TYPE (GbAllocatorsPage, gb_allocators_page, GB, ALLOCATORS_PAGE, GbTabPage)

struct _GbAllocatorsPage
{
  GbTabPage page;

  GbListRows *problems;
  GbListRows *totals;
  GbListRows *outstanding;
  GtkWidget *problems_box;
  GtkOrientable *split;
  GbProse *details;
  GbBreakpoint breakpoint;
  GbOverview *overview;
  const GbOverviewEntry *picked;
};

G_DEFINE_FINAL_TYPE (GbAllocatorsPage, gb_allocators_page, GB_TYPE_TAB_PAGE)

static void
put_stack (GbAllocatorsPage *self, const char *title, GStrv frames)
{
  guint n = g_strv_length (frames);

  gb_prose_add (self->details, "heading", "%s", title);
  for (guint i = 0; i < MIN (n, MAX_FRAMES); i++)
    {
      g_autofree char *name = gb_shorten_function (frames[n - 1 - i]);

      gb_prose_add (self->details, NULL, "%s", name);
    }
  if (n == 0 || n > MAX_FRAMES)
    gb_prose_add (self->details, "dim", "%s", n == 0 ? _ ("No stack was recorded for this.") : "…");
}

static void
on_picked (GbAllocatorsPage *self, GbListRows *rows)
{
  GbListRows *lists[] = { self->problems, self->totals, self->outstanding };
  const GbOverviewEntry *entry = gb_list_rows_get_subject (rows);

  if (entry == NULL)
    return;
  self->picked = entry;
  for (List i = 0; i < N_LISTS; i++)
    if (lists[i] != rows)
      gb_row_source_step (lists[i], &(GbRowStep){ .kind = GB_ROWS_SELECT_NONE });

  gb_prose_clear (self->details);
  /* A description is stored in the language of whoever made the trace. */
  if (entry->description != NULL && entry->description[0] != '\0')
    gb_prose_add (self->details, "title", "%s", gettext (entry->description));
  else if (entry->allocator != NULL)
    gb_prose_add (self->details, "title", "%s", entry->allocator);
  if (entry->process != NULL)
    gb_prose_add (self->details, "dim", "%s", entry->process);
  if (entry->stack != NULL)
    put_stack (self, _ ("Allocation Stack"), entry->stack);
  else
    gb_prose_add (self->details, NULL, "%s",
                  _ ("Press Enter to see the stacks behind these totals."));
  if (entry->other_stack != NULL && entry->other_stack[0] != NULL)
    put_stack (self, _ ("Stack of the Earlier Block"), entry->other_stack);
}

static void
on_activated (GbAllocatorsPage *self)
{
  gb_session_open_view (
      self->page.session,
      &(GbViewRequest){ self->picked->view, self->picked->kind ?: self->picked->allocator });
}

static void
add_columns (GbRecords *records, List list)
{
  static const GbHeading columns[N_LISTS][7] = {
    [PROBLEMS] = { { N_ ("Allocator") },
                   { N_ ("Problem") },
                   { N_ ("Function and Callers"), GB_HEADING_WIDE },
                   { N_ ("Time"), GB_HEADING_NUMBER },
                   { N_ ("Size"), GB_HEADING_NUMBER } },
    [TOTALS] = { { N_ ("Allocator") },
                 { N_ ("Process"), GB_HEADING_WIDE },
                 { N_ ("Count"), GB_HEADING_NUMBER },
                 { N_ ("Allocated"), GB_HEADING_NUMBER },
                 { N_ ("Peak"), GB_HEADING_NUMBER },
                 { N_ ("Never Freed"), GB_HEADING_NUMBER } },
    [OUTSTANDING] = { { N_ ("Allocator") },
                      { N_ ("Function and Callers"), GB_HEADING_WIDE },
                      { N_ ("Count"), GB_HEADING_NUMBER },
                      { N_ ("Never Freed"), GB_HEADING_WEIGHT } },
  };

  for (const GbHeading *column = columns[list]; column->title != NULL; column++)
    gb_records_add_column (records, _ (column->title), column->kind);
  gb_records_add_column (records, _ ("Rows"), GB_HEADING_LINK);
}

/* The innermost frame, and the functions that called it. */
static char *
describe_stack (GStrv frames)
{
  guint depth = g_strv_length (frames);
  GString *text = g_string_new (depth > 0 ? NULL : _ ("n/a"));

  for (guint i = 0; i < MIN (depth, MAX_CALLERS + 1); i++)
    {
      g_autofree char *frame = gb_shorten_function (frames[depth - 1 - i]);
      const char *mark = strchr (frame, '!');

      g_string_append (text, i > 0 ? " ← " : "");
      g_string_append (text, i > 0 && mark != NULL && mark[1] != '+' && mark[1] != '0' ? mark + 1
                                                                                       : frame);
    }
  return g_string_free (text, FALSE);
}

static void
add_cells (GbAllocatorsPage *self, GbRecords *records, List list, const GbOverviewEntry *entry)
{
  gb_records_add_cell (records, entry->allocator);
  if (list == PROBLEMS)
    gb_records_add_cell (records, entry->kind);
  gb_records_take_cell (records,
                        list == TOTALS ? g_strdup (entry->process) : describe_stack (entry->stack));
  gb_records_take_cell (records, list == PROBLEMS
                                     ? gb_axis_format_instant (self->page.trace, entry->time)
                                     : gb_format_count (entry->count));
  gb_records_take_cell (records, gb_format_size (entry->size, NULL));
  if (list == TOTALS)
    {
      gb_records_take_cell (records, gb_format_size (entry->peak, NULL));
      gb_records_take_cell (records, gb_format_size (entry->leaked, NULL));
    }
  gb_records_add_cell (records, _ ("Show"));
}

/* Cost bars compare the rows of one layer, whose first is its largest. */
static void
show_list (GbAllocatorsPage *self, GbListRows *rows, List list, GPtrArray *entries)
{
  g_autoptr (GbRecords) records = gb_records_new ();
  const GbOverviewEntry *largest = NULL;

  add_columns (records, list);
  for (guint i = 0; i < entries->len; i++)
    {
      const GbOverviewEntry *entry = entries->pdata[i];

      if (largest == NULL || largest->view->table != entry->view->table)
        largest = entry;
      gb_records_add_row (
          records, (GbRecordRow){ .subject = entry,
                                  .share = (float) entry->size / (float) MAX (largest->size, 1) });
      add_cells (self, records, list, entry);
    }
  gb_list_rows_set_records (rows, records, FALSE);
}

static void
on_surveyed (gpointer result, const GError *error, gpointer data)
{
  GbAllocatorsPage *self = data;
  G_GNUC_UNUSED g_autoptr (GbOverview) old = NULL;
  GbOverview *overview = result;

  gb_session_check_error (self->page.session, error);
  if (overview == NULL)
    {
      gb_prose_clear (self->details);
      gb_prose_add (self->details, "title", "%s", error->message);
      return;
    }
  old = self->overview;
  self->overview = overview;
  show_list (self, self->problems, PROBLEMS, overview->problems);
  show_list (self, self->totals, TOTALS, overview->totals);
  show_list (self, self->outstanding, OUTSTANDING, overview->outstanding);
  gtk_widget_set_visible (self->problems_box, overview->problems->len > 0);
  gb_row_source_step (overview->problems->len > 0      ? self->problems
                      : overview->outstanding->len > 0 ? self->outstanding
                                                       : self->totals,
                      &(GbRowStep){ .kind = GB_ROWS_PICK });
}

static gpointer
survey (gpointer trace, GCancellable *cancellable, GError **error)
{
  return gb_overview_new (trace, cancellable, error);
}

static void
refresh (gpointer data)
{
  GbTabPage *page = data;

  gb_worker_run (page->worker, CHANNEL, survey, gb_trace_ref (page->trace),
                 (GDestroyNotify) gb_trace_unref, (GDestroyNotify) gb_overview_free, on_surveyed,
                 page);
}

static void
fit (GbAllocatorsPage *self)
{
  gtk_orientable_set_orientation (self->split, self->breakpoint.is_narrow
                                                   ? GTK_ORIENTATION_VERTICAL
                                                   : GTK_ORIENTATION_HORIZONTAL);
}

static void
on_resized (GbAllocatorsPage *self)
{
  gb_breakpoint_check (&self->breakpoint);
}

static void
clear (gpointer data)
{
  gb_breakpoint_clear (&GB_ALLOCATORS_PAGE (data)->breakpoint);
  g_clear_pointer (&GB_ALLOCATORS_PAGE (data)->overview, gb_overview_free);
}

static void
gb_allocators_page_class_init (GbAllocatorsPageClass *klass)
{
  klass->parent_class.refresh = refresh;
  klass->parent_class.clear = clear;
  g_type_ensure (GB_TYPE_GRID);
  g_type_ensure (GB_TYPE_LIST_ROWS);
  g_type_ensure (GB_TYPE_PROSE);
  gb_template_use (klass, "pages/gb-allocators-page.ui");
  gb_template_bind (klass, GbAllocatorsPage, problems);
  gb_template_bind (klass, GbAllocatorsPage, totals);
  gb_template_bind (klass, GbAllocatorsPage, outstanding);
  gb_template_bind (klass, GbAllocatorsPage, problems_box);
  gb_template_bind (klass, GbAllocatorsPage, split);
  gb_template_bind (klass, GbAllocatorsPage, details);
  gtk_widget_class_bind_template_callback (klass, on_resized);
  gtk_widget_class_bind_template_callback (klass, on_picked);
  gtk_widget_class_bind_template_callback (klass, on_activated);
}

static void
gb_allocators_page_init (GbAllocatorsPage *self)
{
  self->breakpoint = (GbBreakpoint){ self, NARROW_WIDTH, G_CALLBACK (fit) };
  gtk_widget_init_template (GTK_WIDGET (self));
  gb_busy_watch (self, &GB_TAB_PAGE (self)->worker);
}

const GbPageType gb_allocators_page = {
  "allocators",
  N_ ("Allocators"),
  "goldbar-table-symbolic",
  N_ ("Totals by allocator and process, top outstanding allocations and problems"),
  gb_overview_is_available,
  gb_allocators_page_get_type,
};
