/* gb-summary-page.c: peaks, problems, totals and the top outstanding allocations of a trace.
 *
 * One row of the three lists is picked at a time, and its stacks show at the side.
 */
#include "analysis/report/gb-overview.h"
#include "base/gb-units.h"
#include "draw/gb-axis.h"
#include "ui/pages/gb-tab-page.h"

#define CHANNEL 1
#define MAX_FRAMES 300
#define MAX_CALLERS 8
#define VIEW_KEY "gb-view"

typedef enum
{
  PROBLEMS,
  TOTALS,
  OUTSTANDING,
  N_LISTS
} List;

typedef struct
{
  GbTabPage page;
  GbOverview *overview;
  GtkWidget *notice;
  GtkWidget *tiles;
  GtkWidget *body;
  GtkWidget *cards[N_LISTS];
  GbSheet *sheets[N_LISTS];
  GtkTextBuffer *details;
} SummaryPage;

static void
put_stack (SummaryPage *self, const char *title, GStrv frames)
{
  guint n = g_strv_length (frames);

  gb_prose_add (self->details, "heading", title);
  for (guint i = 0; i < MIN (n, MAX_FRAMES); i++)
    gb_prose_add (self->details, NULL, frames[n - 1 - i]);
  if (n == 0 || n > MAX_FRAMES)
    gb_prose_add (self->details, "dim", n == 0 ? _ ("No stack was recorded for this.") : "…");
}

static void
on_picked (GbSheet *sheet, const GbSheetRow *row, SummaryPage *self)
{
  const GbOverviewEntry *entry = row->subject;

  for (List i = 0; i < N_LISTS; i++)
    if (self->sheets[i] != sheet)
      gb_sheet_pick (self->sheets[i], GB_SHEET_NO_ROW);
  gtk_text_buffer_set_text (self->details, "", 0);
  if (entry->description != NULL || entry->allocator != NULL)
    gb_prose_add (self->details, "title", entry->description ?: entry->allocator);
  if (entry->process != NULL)
    gb_prose_add (self->details, "dim", entry->process);
  if (entry->stack != NULL)
    put_stack (self, _ ("Allocation Stack"), entry->stack);
  else
    gb_prose_add (self->details, NULL, _ ("Press Enter to see the stacks behind these totals."));
  if (entry->other_stack != NULL && entry->other_stack[0] != NULL)
    put_stack (self, _ ("Stack of the Earlier Block"), entry->other_stack);
}

static void
on_activated (SummaryPage *self, const GbSheetRow *row)
{
  gb_window_open_view (self->page.window, ((const GbOverviewEntry *) row->subject)->view);
}

static void
on_tile_clicked (GObject *tile, SummaryPage *self)
{
  gb_window_open_view (self->page.window, g_object_get_data (tile, VIEW_KEY));
}

static GtkWidget *
add_tile (SummaryPage *self, const char *title, const char *figure, const char *remark,
          const GbView *view)
{
  GtkWidget *tile = gtk_button_new ();
  g_autofree char *name = g_strdup_printf ("%s: %s", title, figure);

  gtk_button_set_child (GTK_BUTTON (tile),
                        gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 0, NULL,
                                           gb_widget_new_label (title, NULL),
                                           gb_widget_new_label (figure, "gb-heading"),
                                           gb_widget_new_label (remark, "dim-label"), NULL));
  gb_widget_set_name (tile, name);
  gtk_widget_add_css_class (tile, "gb-tile");
  gtk_widget_set_tooltip_text (tile, _ ("Show the rows behind this figure"));
  gtk_widget_set_cursor_from_name (tile, "pointer");
  g_object_set_data (G_OBJECT (tile), VIEW_KEY, (gpointer) view);
  g_signal_connect (tile, "clicked", G_CALLBACK (on_tile_clicked), self);
  gtk_box_append (GTK_BOX (self->tiles), tile);
  return tile;
}

static void
show_tiles (SummaryPage *self)
{
  const GbOverview *overview = self->overview;
  g_autofree char *n_problems = gb_format_count (overview->n_problems);
  g_autofree char *listed =
      g_strdup_printf (_ ("the first %u are listed"), overview->problems->len);

  gb_widget_clear_box (self->tiles);
  for (guint i = 0; i < overview->peaks->len; i++)
    {
      const GbOverviewEntry *peak = overview->peaks->pdata[i];
      g_autofree char *size = gb_format_size (peak->peak, NULL);
      g_autofree char *time = gb_axis_format_instant (self->page.trace, peak->time);
      g_autofree char *remark = g_strdup_printf (_ ("peak, at %s"), time);

      add_tile (self, peak->allocator, size, remark, peak->view);
    }
  if (overview->n_problems > 0)
    gtk_widget_add_css_class (
        add_tile (self, _ ("Problems"), n_problems,
                  overview->n_problems > overview->problems->len ? listed : _ ("listed below"),
                  overview->problems_view),
        "gb-alarm");
}

static void
add_columns (GbSheetRows *records, List list)
{
  static const GbSheetColumn columns[N_LISTS][7] = {
    [PROBLEMS] = { { N_ ("Allocator") },
                   { N_ ("Problem") },
                   { N_ ("Function and Callers"), GB_COLUMN_WIDE },
                   { N_ ("Time"), GB_COLUMN_NUMBER },
                   { N_ ("Size"), GB_COLUMN_NUMBER } },
    [TOTALS] = { { N_ ("Allocator") },
                 { N_ ("Process"), GB_COLUMN_WIDE },
                 { N_ ("Count"), GB_COLUMN_NUMBER },
                 { N_ ("Allocated"), GB_COLUMN_NUMBER },
                 { N_ ("Peak"), GB_COLUMN_NUMBER },
                 { N_ ("Never Freed"), GB_COLUMN_NUMBER } },
    [OUTSTANDING] = { { N_ ("Allocator") },
                      { N_ ("Function and Callers"), GB_COLUMN_WIDE },
                      { N_ ("Count"), GB_COLUMN_NUMBER },
                      { N_ ("Never Freed"), GB_COLUMN_WEIGHT } },
  };

  for (const GbSheetColumn *column = columns[list]; column->title != NULL; column++)
    gb_sheet_rows_add_column (records, _ (column->title), column->kind);
  gb_sheet_rows_add_column (records, _ ("Rows"), GB_COLUMN_LINK);
}

/* The innermost frame, and the functions that called it. */
static char *
describe_stack (GStrv frames)
{
  guint depth = g_strv_length (frames);
  GString *text = g_string_new (depth > 0 ? frames[depth - 1] : _ ("n/a"));

  for (guint i = 1; i < MIN (depth, MAX_CALLERS + 1); i++)
    {
      const char *frame = frames[depth - 1 - i], *mark = strchr (frame, '!');

      g_string_append (text, " ← ");
      g_string_append (text, mark != NULL && mark[1] != '+' ? mark + 1 : frame);
    }
  return g_string_free (text, FALSE);
}

static void
add_cells (SummaryPage *self, GbSheetRows *records, List list, const GbOverviewEntry *entry)
{
  gb_sheet_rows_add_cell (records, entry->allocator);
  if (list == PROBLEMS)
    gb_sheet_rows_add_cell (records, entry->kind);
  gb_sheet_rows_take_cell (records, list == TOTALS ? g_strdup (entry->process)
                                                   : describe_stack (entry->stack));
  gb_sheet_rows_take_cell (records, list == PROBLEMS
                                        ? gb_axis_format_instant (self->page.trace, entry->time)
                                        : gb_format_count (entry->count));
  gb_sheet_rows_take_cell (records, gb_format_size (entry->size, NULL));
  if (list == TOTALS)
    {
      gb_sheet_rows_take_cell (records, gb_format_size (entry->peak, NULL));
      gb_sheet_rows_take_cell (records, gb_format_size (entry->leaked, NULL));
    }
  gb_sheet_rows_add_cell (records, _ ("Show"));
}

/* Cost bars compare the rows of one layer, whose first is its largest. */
static void
show_list (SummaryPage *self, List list, GPtrArray *entries)
{
  g_autoptr (GbSheetRows) records = gb_sheet_rows_new ();
  const GbOverviewEntry *largest = NULL;

  add_columns (records, list);
  for (guint i = 0; i < entries->len; i++)
    {
      const GbOverviewEntry *entry = entries->pdata[i];

      if (largest == NULL || largest->view->table != entry->view->table)
        largest = entry;
      gb_sheet_rows_add_row (
          records, (GbSheetRow){ .subject = entry,
                                 .share = (float) entry->size / (float) MAX (largest->size, 1) });
      add_cells (self, records, list, entry);
    }
  gb_sheet_set_records (self->sheets[list], records, FALSE);
  gtk_widget_set_visible (self->cards[list], entries->len > 0);
}

static void
on_surveyed (gpointer result, const GError *error, gpointer data)
{
  SummaryPage *self = data;
  GbOverview *old = self->overview;
  GbOverview *overview = result;

  gtk_widget_set_visible (self->notice, overview == NULL);
  gtk_widget_set_visible (self->tiles, overview != NULL);
  gtk_widget_set_visible (self->body, overview != NULL);
  if (overview == NULL)
    {
      gb_widget_set_text (gtk_widget_get_first_child (self->notice), _ ("There is no summary"));
      gb_widget_set_text (gtk_widget_get_last_child (self->notice), error->message);
      if (g_error_matches (error, GB_ERROR, GB_ERROR_DAMAGED))
        gtk_widget_activate_action (self->page.widget, "win.repair", NULL);
      return;
    }
  self->overview = overview;
  show_tiles (self);
  show_list (self, PROBLEMS, overview->problems);
  show_list (self, TOTALS, overview->totals);
  show_list (self, OUTSTANDING, overview->outstanding);
  g_clear_pointer (&old, gb_overview_free);
  gb_sheet_pick (self->sheets[overview->problems->len > 0      ? PROBLEMS
                              : overview->outstanding->len > 0 ? OUTSTANDING
                                                               : TOTALS],
                 0);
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
clear (gpointer data)
{
  g_clear_pointer (&((SummaryPage *) data)->overview, gb_overview_free);
}

static GtkWidget *
create (GbWindow *window)
{
  const char *titles[N_LISTS] = { _ ("Problems"), _ ("Totals by Allocator and Process"),
                                  _ ("Top Outstanding Allocations") };
  SummaryPage *self = gb_tab_page_new (window, sizeof *self, refresh, clear);
  GtkWidget *lists = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);
  GtkWidget *side = gb_card_new (_ ("Stack"), gb_prose_new (_ ("Stack"), &self->details));

  for (List i = 0; i < N_LISTS; i++)
    {
      GtkWidget *frame;

      self->sheets[i] = gb_sheet_new (titles[i], &frame);
      if (i == OUTSTANDING)
        g_object_set (frame, "vexpand", TRUE, "propagate-natural-height", FALSE,
                      "min-content-height", 110, NULL);
      else
        gtk_scrolled_window_set_max_content_height (GTK_SCROLLED_WINDOW (frame), 240);
      self->cards[i] = gb_card_new (titles[i], frame);
      gtk_box_append (GTK_BOX (lists), self->cards[i]);
      g_object_connect (self->sheets[i], "signal::picked", on_picked, self,
                        "swapped-signal::activated", on_activated, self, NULL);
    }
  gtk_widget_set_size_request (side, 290, -1);
  self->notice = gb_widget_new_empty_state (_ ("Adding up…"), NULL);
  self->tiles = g_object_new (GTK_TYPE_BOX, "spacing", 6, "homogeneous", TRUE, NULL);
  self->body = gb_split_new (GTK_ORIENTATION_HORIZONTAL, lists, side);
  gtk_widget_set_visible (self->body, FALSE);
  gtk_box_append (GTK_BOX (self->page.widget), self->notice);
  gtk_box_append (GTK_BOX (self->page.widget), self->tiles);
  gtk_box_append (GTK_BOX (self->page.widget), self->body);
  return self->page.widget;
}

const GbPageType gb_summary_page = {
  "summary",
  N_ ("Summary"),
  N_ ("Peaks, totals by allocator and process, top outstanding allocations and problems"),
  gb_overview_is_available,
  create,
};
