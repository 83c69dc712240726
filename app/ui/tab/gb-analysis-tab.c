/* gb-analysis-tab.c: keeps the cards of a tab in step, and saves them. */
#include "ui/tab/gb-analysis-tab.h"

#include "analysis/report/gb-comparability.h"
#include "document/options/gb-presets.h"
#include "ui/graph/gb-graph.h"
#include "ui/window/gb-window-internal.h"
#include "workflow/gb-question.h"

#define GROUP "analysis"
#define GRAPH_KEY "gb-graph"
#define COMPARED_KEY "gb-compared"
#define MAX_CARDS 64
#define HEIGHT_WITH_BOTH 440
#define HEIGHT_WITH_ONE 220

struct _GbAnalysisTab
{
  GtkBox parent_instance;
  GbWindow *window;
  GbComparison *comparison;
  GtkWidget *empty;
  GtkWidget *scroller;
  GtkWidget *cards;
  GtkWidget *current; /* a card, or NULL */
  guint reveal_tick;

  char *unopened; /* the saved state, until the tab is first shown */
  GbRange range;
  GbRange selection;
  gboolean has_selection;
  gboolean is_syncing;
};

G_DEFINE_FINAL_TYPE (GbAnalysisTab, gb_analysis_tab, GTK_TYPE_BOX)

static GtkWidget *
first_card (GbAnalysisTab *self)
{
  return gtk_widget_get_first_child (self->cards);
}

static GtkWidget *
next_card (GtkWidget *card)
{
  return gtk_widget_get_next_sibling (card);
}

static GbGraph *
get_graph (GtkWidget *card)
{
  return GB_IS_PANE (card) ? gb_pane_get_graph (GB_PANE (card))
                           : g_object_get_data (G_OBJECT (card), GRAPH_KEY);
}

static const char *
get_id (GtkWidget *card)
{
  return GB_IS_PANE (card) ? gb_pane_get_view (GB_PANE (card))->table->id : GB_OVERVIEW_ID;
}

static GbLayout
get_layout (GtkWidget *card)
{
  return GB_IS_PANE (card) ? gb_pane_get_layout (GB_PANE (card)) : GB_LAYOUT_GRAPH;
}

/* Spare height goes to the tables, or if there is none, to the graphs. */
static void
notify_changed (GbAnalysisTab *self)
{
  gboolean has_cards = first_card (self) != NULL, has_table = FALSE;

  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    has_table |= get_layout (card) != GB_LAYOUT_GRAPH;
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    {
      gtk_widget_set_vexpand (card, !has_table || get_layout (card) != GB_LAYOUT_GRAPH);
      gtk_widget_set_size_request (
          card, -1, get_layout (card) == GB_LAYOUT_BOTH ? HEIGHT_WITH_BOTH : HEIGHT_WITH_ONE);
    }
  gtk_widget_set_visible (self->scroller, has_cards);
  gtk_widget_set_visible (self->empty, !has_cards);
  g_signal_emit_by_name (self, "changed");
}

void
gb_analysis_tab_set_range (GbAnalysisTab *self, GbRange range)
{
  self->range = range;
  self->is_syncing = TRUE;
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    if (!GB_IS_PANE (card))
      gb_graph_set_layers (get_graph (card), self->window->trace, &range);
    else if (!gb_range_equal (gb_pane_get_range (GB_PANE (card)), range))
      gb_pane_set_range (GB_PANE (card), range);
  self->is_syncing = FALSE;
  notify_changed (self);
}

static void
on_view_changed (GbAnalysisTab *self, GbPane *pane)
{
  if (self->is_syncing)
    return;

  /* A pane can drop its baseline, and the tab follows. */
  if (gb_pane_get_baseline (pane) == NULL && g_object_steal_data (G_OBJECT (pane), COMPARED_KEY))
    gb_comparison_stop (self->comparison);
  gb_analysis_tab_set_range (self, gb_pane_get_range (pane));
}

static void
on_range_requested (GbAnalysisTab *self, gint64 from, gint64 to)
{
  gb_analysis_tab_set_range (self, (GbRange){ from, to });
}

static void
on_range_previewed (GbAnalysisTab *self, gint64 from, gint64 to, GbGraph *source)
{
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    if (get_graph (card) != source && gtk_widget_get_mapped (GTK_WIDGET (get_graph (card))))
      gb_graph_preview_range (get_graph (card), &(GbRange){ from, to });
}

static void
give_selection (GbAnalysisTab *self, GtkWidget *card)
{
  const GbRange *selection = self->has_selection ? &self->selection : NULL;

  if (GB_IS_PANE (card))
    gb_pane_set_selection (GB_PANE (card), selection);
  else
    gb_graph_set_selection (get_graph (card), selection);
}

static void
on_selection_changed (GbAnalysisTab *self, GbGraph *source)
{
  self->has_selection = gb_graph_get_selection (source, &self->selection);
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    if (get_graph (card) != source)
      give_selection (self, card);
  notify_changed (self);
}

static void
warn_of_baseline (GbAnalysisTab *self, const GbBaseline *baseline, const GbTable *table)
{
  g_auto (GStrv) warnings = gb_baseline_list_warnings (baseline, self->window->trace, table);

  for (guint i = 0; warnings[i] != NULL; i++)
    gb_window_add_note (self->window, warnings[i]);
}

static void
give_baseline (GbAnalysisTab *self, GtkWidget *card)
{
  const char *path;
  const GbBaseline *baseline = gb_comparison_get_baseline (self->comparison, &path);

  g_object_set_data (G_OBJECT (card), COMPARED_KEY, GINT_TO_POINTER (baseline != NULL));
  if (GB_IS_PANE (card) && (baseline != NULL || gb_pane_get_baseline (GB_PANE (card)) != NULL))
    gb_pane_set_baseline (GB_PANE (card), baseline, path);
  if (GB_IS_PANE (card) && baseline != NULL)
    warn_of_baseline (self, baseline, gb_pane_get_view (GB_PANE (card))->table);
}

static void
on_baseline_changed (GbAnalysisTab *self)
{
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    give_baseline (self, card);
  notify_changed (self);
}

static void
on_close (GtkWidget *card)
{
  GbAnalysisTab *self = GB_ANALYSIS_TAB (gtk_widget_get_ancestor (card, GB_TYPE_ANALYSIS_TAB));

  if (self->current == card)
    self->current = NULL;
  gb_window_release_focus (self->window, card);
  gtk_box_remove (GTK_BOX (self->cards), card);
  notify_changed (self);
}

static void
on_focus_entered (GbAnalysisTab *self, GtkEventController *controller)
{
  self->current = gtk_event_controller_get_widget (controller);
}

/* @position counts cards; a negative one appends. */
static void
insert_card (GbAnalysisTab *self, GtkWidget *card, int position)
{
  GtkEventController *focus = gtk_event_controller_focus_new ();
  GtkWidget *previous = NULL;

  for (GtkWidget *other = first_card (self); other != NULL; other = next_card (other))
    if (position < 0 || position-- > 0)
      previous = other;
    else
      break;
  gtk_box_insert_child_after (GTK_BOX (self->cards), card, previous);
  g_signal_connect_object (focus, "enter", G_CALLBACK (on_focus_entered), self, G_CONNECT_SWAPPED);
  gtk_widget_add_controller (card, focus);
  g_object_connect (get_graph (card), "swapped-object-signal::range-previewed", on_range_previewed,
                    self, "swapped-object-signal::selection-changed", on_selection_changed, self,
                    NULL);
  give_selection (self, card);
  give_baseline (self, card);
  notify_changed (self);
}

static GtkWidget *
new_pane (GbAnalysisTab *self, const GbView *view, GbLayout layout)
{
  GbWindow *window = self->window;
  g_autoptr (GbView) placed = gb_view_copy (view);
  GtkWidget *pane;

  placed->range = self->range;
  pane = gb_pane_new (window->trace, gb_document_get_path (window->document), placed);
  gb_pane_set_rules (GB_PANE (pane), &window->rules);
  gb_pane_set_layout (GB_PANE (pane), layout);
  g_object_connect (pane, "swapped-object-signal::view-changed", on_view_changed, self,
                    "swapped-object-signal::open-in-new-tab", gb_window_open_view, window,
                    "swapped-object-signal::message", gb_window_show_message, window,
                    "swapped-object-signal::failure", gb_window_show_error, window, "signal::close",
                    on_close, NULL, NULL);
  return pane;
}

static GtkWidget *
new_overview (GbAnalysisTab *self)
{
  GtkWidget *graph = gb_graph_new ();
  GtkWidget *close = gb_widget_new_icon_button ("window-close-symbolic", _ ("Close Overview"));
  GtkWidget *remark =
      gb_widget_new_label (_ ("Layers over the same memory: they do not add up"), "dim-label");
  GtkWidget *title = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 12, "gb-title",
                                        gb_widget_new_label (_ ("Memory Overview"), "gb-strong"),
                                        remark, close, NULL);
  GtkWidget *card =
      gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 0, "gb-overview", title, graph, NULL);

  gtk_widget_set_hexpand (remark, TRUE);
  gtk_widget_set_vexpand (graph, TRUE);
  g_object_set_data (G_OBJECT (card), GRAPH_KEY, graph);
  gb_graph_set_layers (GB_GRAPH (graph), self->window->trace, &self->range);
  g_object_connect (graph, "swapped-object-signal::range-requested", on_range_requested, self,
                    "signal::menu-requested", gb_graph_popup_own_menu, NULL, NULL);
  g_signal_connect_swapped (close, "clicked", G_CALLBACK (on_close), card);
  return card;
}

/* Waits for the card to have its place. */
static gboolean
on_reveal_tick (GtkWidget *widget, GdkFrameClock *clock, gpointer data)
{
  GbAnalysisTab *self = GB_ANALYSIS_TAB (widget);
  graphene_rect_t bounds;

  if (self->current != NULL && gtk_widget_get_height (self->current) == 0)
    return G_SOURCE_CONTINUE;
  if (self->current != NULL && gtk_widget_compute_bounds (self->current, self->cards, &bounds))
    gtk_adjustment_clamp_page (
        gtk_scrolled_window_get_vadjustment (GTK_SCROLLED_WINDOW (self->scroller)), bounds.origin.y,
        bounds.origin.y + bounds.size.height + 12);
  self->reveal_tick = 0;
  return G_SOURCE_REMOVE;
}

static void
reveal (GbAnalysisTab *self, GtkWidget *card)
{
  gtk_widget_grab_focus (GB_IS_PANE (card) ? card : GTK_WIDGET (get_graph (card)));
  self->current = card;
  if (self->reveal_tick == 0)
    self->reveal_tick =
        gtk_widget_add_tick_callback (GTK_WIDGET (self), on_reveal_tick, NULL, NULL);
}

static void
add_graph (GbAnalysisTab *self, const char *id, GbLayout layout, int position)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbView) view = NULL;
  const GbTable *table;
  GtkWidget *card;

  if (g_str_equal (id, GB_OVERVIEW_ID))
    card = new_overview (self);
  else if ((table = gb_table_find (id, &error)) != NULL
           && (view = gb_presets_find (table, NULL, &error)) != NULL)
    card = new_pane (self, view, layout);
  else
    {
      gb_window_show_error (self->window, error->message);
      return;
    }
  insert_card (self, card, position);
  reveal (self, card);
}

GbPane *
gb_analysis_tab_add_view (GbAnalysisTab *self, const GbView *view, GbLayout layout)
{
  GtkWidget *pane;

  if (first_card (self) == NULL)
    self->range = view->range;
  insert_card (self, pane = new_pane (self, view, layout), -1);
  return GB_PANE (pane);
}

static GtkWidget *
find_card (GbAnalysisTab *self, const char *id)
{
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    if (g_str_equal (get_id (card), id))
      return card;
  return NULL;
}

gboolean
gb_analysis_tab_has_graph (GbAnalysisTab *self, const char *id)
{
  return find_card (self, id) != NULL;
}

/* The overview goes on top, where it frames what follows. */
void
gb_analysis_tab_show_graph (GbAnalysisTab *self, const char *id, GbLayout layout)
{
  GtkWidget *card = find_card (self, id);

  if (card != NULL)
    reveal (self, card);
  else
    add_graph (self, id, layout, g_str_equal (id, GB_OVERVIEW_ID) ? 0 : -1);
}

GbPane *
gb_analysis_tab_get_pane (GbAnalysisTab *self)
{
  if (GB_IS_PANE (self->current))
    return GB_PANE (self->current);
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    if (GB_IS_PANE (card))
      return GB_PANE (card);
  return NULL;
}

const char *
gb_analysis_tab_suggest_title (GbAnalysisTab *self)
{
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    if (GB_IS_PANE (card))
      return gb_pane_get_baseline (GB_PANE (card)) != NULL
                 ? _ ("Comparison")
                 : _ (gb_pane_get_view (GB_PANE (card))->table->title);
  return first_card (self) != NULL ? _ ("Memory Overview") : NULL;
}

GbRange
gb_analysis_tab_get_range (GbAnalysisTab *self)
{
  return self->range;
}

gboolean
gb_analysis_tab_get_selection (GbAnalysisTab *self, GbRange *selection)
{
  *selection = self->selection;
  return self->has_selection;
}

GbComparison *
gb_analysis_tab_get_comparison (GbAnalysisTab *self)
{
  return self->comparison;
}

void
gb_analysis_tab_refresh (GbAnalysisTab *self)
{
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    if (GB_IS_PANE (card))
      {
        gb_pane_set_rules (GB_PANE (card), &self->window->rules);
        gb_pane_set_trace (GB_PANE (card), self->window->trace);
      }
    else
      gb_graph_set_layers (get_graph (card), self->window->trace, &self->range);
  gb_comparison_refresh (self->comparison);
}

char *
gb_analysis_tab_save (GbAnalysisTab *self)
{
  g_autoptr (GKeyFile) state = g_key_file_new ();
  guint n = 0;

  if (self->unopened != NULL)
    return g_strdup (self->unopened);
  gb_window_save_range (state, GROUP, self->range);
  gb_comparison_save (self->comparison, state);
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    {
      g_autofree char *group = g_strdup_printf ("card %u", n++);

      if (GB_IS_PANE (card))
        gb_pane_save_state (GB_PANE (card), state, group);
      else
        g_key_file_set_boolean (state, group, GB_OVERVIEW_ID, TRUE);
    }
  return g_key_file_to_data (state, NULL, NULL);
}

static void
restore_card (GbAnalysisTab *self, GKeyFile *state, const char *group)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbView) view = NULL;

  if (g_key_file_get_boolean (state, group, GB_OVERVIEW_ID, NULL))
    insert_card (self, new_overview (self), -1);
  else if ((view = gb_view_load (state, group, &error)) != NULL)
    gb_pane_restore_state (gb_analysis_tab_add_view (self, view, GB_LAYOUT_BOTH), state, group);
  else
    {
      g_autofree char *text =
          g_strdup_printf (_ ("A saved view could not be restored: %s"), error->message);

      gb_window_add_note (self->window, text);
    }
}

void
gb_analysis_tab_open (GbAnalysisTab *self)
{
  g_autofree char *text = g_steal_pointer (&self->unopened);
  g_autoptr (GKeyFile) state = g_key_file_new ();

  if (text == NULL || !g_key_file_load_from_data (state, text, -1, G_KEY_FILE_NONE, NULL))
    return;
  self->range = gb_window_load_range (state, GROUP);
  gb_comparison_restore (self->comparison, state);
  for (guint i = 0; i < MAX_CARDS; i++)
    {
      g_autofree char *group = g_strdup_printf ("card %u", i);

      if (g_key_file_has_group (state, group))
        restore_card (self, state, group);
    }
}

/* Marks the gap nearest to @y, and returns how many cards are above it.  A negative @y clears. */
static int
mark_gap (GbAnalysisTab *self, double y)
{
  GtkWidget *below = NULL, *last = NULL;
  int position = 0;

  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    {
      graphene_rect_t bounds;

      if (below == NULL && gtk_widget_compute_bounds (card, GTK_WIDGET (self), &bounds)
          && y < bounds.origin.y + bounds.size.height / 2)
        below = card;
      position += below == NULL;
      gtk_widget_remove_css_class (card, "gb-drop-before");
      gtk_widget_remove_css_class (card, "gb-drop-after");
      last = card;
    }
  if (y >= 0 && last != NULL)
    gtk_widget_add_css_class (below != NULL ? below : last,
                              below != NULL ? "gb-drop-before" : "gb-drop-after");
  return position;
}

static GdkDragAction
on_drop_motion (GbAnalysisTab *self, double x, double y)
{
  mark_gap (self, y);
  return GDK_ACTION_COPY;
}

static void
on_drop_leave (GbAnalysisTab *self)
{
  mark_gap (self, -1);
}

static gboolean
on_drop (GbAnalysisTab *self, const GValue *value, double x, double y)
{
  int position = mark_gap (self, y);

  mark_gap (self, -1);
  add_graph (self, gtk_string_object_get_string (g_value_get_object (value)), GB_LAYOUT_BOTH,
             position);
  return TRUE;
}

static void
gb_analysis_tab_finalize (GObject *object)
{
  g_free (GB_ANALYSIS_TAB (object)->unopened);
  G_OBJECT_CLASS (gb_analysis_tab_parent_class)->finalize (object);
}

static void
gb_analysis_tab_class_init (GbAnalysisTabClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_analysis_tab_finalize;
  g_signal_new ("changed", GB_TYPE_ANALYSIS_TAB, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
}

static void
gb_analysis_tab_init (GbAnalysisTab *self)
{
  GtkDropTarget *target = gtk_drop_target_new (GTK_TYPE_STRING_OBJECT, GDK_ACTION_COPY);
  GtkWidget *viewport;

  self->range = GB_RANGE_WHOLE;
  self->empty = gb_widget_new_empty_state (
      _ ("Add a Graph"), _ ("Click a graph in the Graph Explorer, or drag it here. The graphs of a "
                            "tab share one time axis."));
  self->cards = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 6, "gb-cards", NULL);
  viewport = g_object_new (GTK_TYPE_VIEWPORT, "child", self->cards, "scroll-to-focus", TRUE, NULL);
  self->scroller = g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", viewport, "vexpand", TRUE,
                                 "overlay-scrolling", FALSE, "visible", FALSE, NULL);
  gtk_box_append (GTK_BOX (self), self->empty);
  gtk_box_append (GTK_BOX (self), self->scroller);
  gtk_widget_add_css_class (GTK_WIDGET (self), "gb-analysis");

  g_object_connect (target, "swapped-signal::motion", on_drop_motion, self, "swapped-signal::leave",
                    on_drop_leave, self, "swapped-signal::drop", on_drop, self, NULL);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (target));
}

GbAnalysisTab *
gb_analysis_tab_new (GbWindow *window, const char *state)
{
  GbAnalysisTab *self =
      g_object_new (GB_TYPE_ANALYSIS_TAB, "orientation", GTK_ORIENTATION_VERTICAL, NULL);

  self->window = window;
  self->unopened = g_strdup (state);
  self->comparison = GB_COMPARISON (gb_comparison_new (window));
  g_signal_connect_swapped (self->comparison, "changed", G_CALLBACK (on_baseline_changed), self);
  gtk_box_prepend (GTK_BOX (self), GTK_WIDGET (self->comparison));
  return self;
}
