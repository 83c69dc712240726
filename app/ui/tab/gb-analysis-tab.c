/* gb-analysis-tab.c: stacks the cards of a tab, and saves them. */
#include "ui/tab/gb-analysis-tab.h"

#include "analysis/schema/gb-names.h"
#include "document/options/gb-presets.h"
#include "ui/graph/gb-graph.h"
#include "ui/tab/gb-comparison-bar.h"
#include "ui/widgets/gb-widgets.h"

#define MAX_CARDS 64

struct _GbAnalysisTab
{
  GtkBox parent_instance;

  GbComparisonBar *comparison;
  GtkWidget *empty;
  GtkWidget *scroller;
  GtkWidget *cards;

  GbSession *session; /* the model's */
  GbTabModel *model;
  GtkWidget *current; /* a card, or NULL */
  char *unopened;     /* the saved state, until the tab is first shown */
  guint reveal_tick;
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

GbTabModel *
gb_analysis_tab_get_model (GbAnalysisTab *self)
{
  return self->model;
}

static const GbView *
get_view (GtkWidget *pane)
{
  return gb_view_model_get_view (gb_pane_get_model (GB_PANE (pane)));
}

static gboolean
has_table (GtkWidget *card)
{
  return GB_IS_PANE (card)
         && !g_str_equal (gb_view_model_get_layout (gb_pane_get_model (GB_PANE (card))), "graph");
}

static const char *
get_id (GtkWidget *card)
{
  if (!GB_IS_PANE (card))
    return GB_OVERVIEW_ID;
  return get_view (card)->chart == GB_CHART_FLAME && !has_table (card) ? GB_FLAME_ID
                                                                       : get_view (card)->table->id;
}

/* Spare height goes to the tables, or if there is none, to the graphs. */
static void
notify_changed (GbAnalysisTab *self)
{
  gboolean any_has_table = FALSE;

  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    any_has_table |= has_table (card);
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    gtk_widget_set_vexpand (card, !any_has_table || has_table (card));
  gtk_widget_set_visible (self->scroller, first_card (self) != NULL);
  gtk_widget_set_visible (self->empty, first_card (self) == NULL);
  g_signal_emit_by_name (self, "changed");
}

static void
on_close (GtkWidget *card)
{
  GbAnalysisTab *self = GB_ANALYSIS_TAB (gtk_widget_get_ancestor (card, GB_TYPE_ANALYSIS_TAB));

  if (self->current == card)
    self->current = NULL;
  gb_widget_release_focus (card);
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

  notify_changed (self);
}

static GtkWidget *
new_pane (GbAnalysisTab *self, GbViewModel *model)
{
  GbPane *pane = gb_pane_new (model);

  gb_observe (model, "notify", notify_changed, self);
  g_signal_connect (pane, "close", G_CALLBACK (on_close), NULL);
  return GTK_WIDGET (pane);
}

static GtkWidget *
new_overview (GbAnalysisTab *self)
{
  g_autoptr (GtkBuilder) builder =
      gtk_builder_new_from_resource ("/org/goldbar/Goldbar/tab/gb-overview-card.ui");
  GObject *card = gtk_builder_get_object (builder, "card");

  gb_graph_bind (GB_GRAPH (gtk_builder_get_object (builder, "graph")), self->model);
  gb_observe (gtk_builder_get_object (builder, "close"), "clicked", on_close, card);
  g_object_force_floating (g_object_ref (card));
  return GTK_WIDGET (card);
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
        bounds.origin.y + bounds.size.height);
  self->reveal_tick = 0;
  return G_SOURCE_REMOVE;
}

static void
reveal (GbAnalysisTab *self, GtkWidget *card)
{
  gtk_widget_grab_focus (GB_IS_PANE (card) ? card : gtk_widget_get_last_child (card));
  self->current = card;
  if (self->reveal_tick == 0)
    self->reveal_tick =
        gtk_widget_add_tick_callback (GTK_WIDGET (self), on_reveal_tick, NULL, NULL);
}

static GbView *
new_first_view (GbAnalysisTab *self, const char *id, GError **error)
{
  gboolean is_flame = g_str_equal (id, GB_FLAME_ID);
  GbTrace *trace = gb_session_get_trace (self->session);
  const GbTable *table = gb_table_find (is_flame ? gb_presets_choose_table (trace)->id : id, error);
  GbView *view;

  if (table == NULL)
    return NULL;
  view = gb_view_options_build (
      &(GbViewOptions){ .preset = is_flame ? NULL : (char *) table->window_preset }, trace, table,
      NULL, error);
  if (view != NULL && is_flame)
    view->chart = GB_CHART_FLAME;
  return view;
}

static void
add_graph (GbAnalysisTab *self, const char *id, const char *layout, int position)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GbView) view = NULL;
  g_autoptr (GbViewModel) model = NULL;
  GtkWidget *card;

  if (g_str_equal (id, GB_OVERVIEW_ID))
    card = new_overview (self);
  else if ((view = new_first_view (self, id, &error)) != NULL)
    {
      model = gb_view_model_new (self->model, view);
      g_object_set (model, "layout", g_str_equal (id, GB_FLAME_ID) ? "graph" : layout, NULL);
      card = new_pane (self, model);
    }
  else
    {
      gb_session_fail (self->session, error->message);
      return;
    }
  insert_card (self, card, position);
  reveal (self, card);
}

/* The overview goes on top, where it frames what follows. */
void
gb_analysis_tab_add_graph (GbAnalysisTab *self, const char *id, const char *layout)
{
  add_graph (self, id, layout, g_str_equal (id, GB_OVERVIEW_ID) ? 0 : -1);
}

GbPane *
gb_analysis_tab_add_view (GbAnalysisTab *self, const GbView *view)
{
  g_autoptr (GbViewModel) model = NULL;
  GtkWidget *pane;

  if (first_card (self) == NULL)
    gb_tab_model_set_range (self->model, view->range);
  model = gb_view_model_new (self->model, view);
  insert_card (self, pane = new_pane (self, model), -1);
  return GB_PANE (pane);
}

GStrv
gb_analysis_tab_list_graphs (GbAnalysisTab *self)
{
  g_autoptr (GStrvBuilder) ids = g_strv_builder_new ();

  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    g_strv_builder_add (ids, get_id (card));
  return g_strv_builder_end (ids);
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

char *
gb_analysis_tab_suggest_title (GbAnalysisTab *self)
{
  GtkWidget *card = first_card (self);
  g_autofree char *name = NULL;
  const GbView *view;

  while (card != NULL && !GB_IS_PANE (card))
    card = next_card (card);
  if (card == NULL)
    return g_strdup (first_card (self) != NULL ? _ ("Memory Overview") : _ ("New Tab"));
  view = get_view (card);
  if (gb_tab_model_is_comparing (self->model))
    return g_strdup (_ ("Comparison"));
  if (view->flip != GB_FLIP_NONE)
    {
      name = gb_shorten_function (view->flip_name);
      return g_strdup_printf (
          view->flip == GB_FLIP_CALLERS ? _ ("Callers of %s") : _ ("Callees of %s"), name);
    }
  if (view->filters[0] != NULL)
    return gb_view_model_describe_filter (gb_pane_get_model (GB_PANE (card)),
                                          view->filters[g_strv_length (view->filters) - 1]);
  return g_strdup (g_str_equal (get_id (card), GB_FLAME_ID)
                       ? _ ("Flame Graph")
                       : gb_session_get_title (self->session, view->table));
}

char *
gb_analysis_tab_save (GbAnalysisTab *self)
{
  g_autoptr (GKeyFile) state = g_key_file_new ();
  guint n = 0;

  if (self->unopened != NULL)
    return g_strdup (self->unopened);
  gb_tab_model_save (self->model, state);
  for (GtkWidget *card = first_card (self); card != NULL; card = next_card (card))
    {
      g_autofree char *group = g_strdup_printf ("card %u", n++);

      if (GB_IS_PANE (card))
        gb_pane_save (GB_PANE (card), state, group);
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
    {
      g_autoptr (GbViewModel) model = gb_view_model_new (self->model, view);
      GtkWidget *pane;
      gb_view_model_restore (model, state, group);
      pane = new_pane (self, model);
      gb_pane_restore (GB_PANE (pane), state, group);
      insert_card (self, pane, -1);
    }
  else
    {
      g_autofree char *text =
          g_strdup_printf (_ ("A saved view could not be restored: %s"), error->message);

      gb_session_add_note (self->session, text);
    }
}

void
gb_analysis_tab_open (GbAnalysisTab *self)
{
  g_autofree char *text = g_steal_pointer (&self->unopened);
  g_autoptr (GKeyFile) state = g_key_file_new ();

  if (text == NULL || !g_key_file_load_from_data (state, text, -1, G_KEY_FILE_NONE, NULL))
    return;
  gb_tab_model_restore (self->model, state);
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
  add_graph (self, gtk_string_object_get_string (g_value_get_object (value)), "both", position);
  return TRUE;
}

static void
gb_analysis_tab_finalize (GObject *object)
{
  g_free (GB_ANALYSIS_TAB (object)->unopened);
  g_object_unref (GB_ANALYSIS_TAB (object)->model);
  G_OBJECT_CLASS (gb_analysis_tab_parent_class)->finalize (object);
}

static gboolean
gb_analysis_tab_grab_focus (GtkWidget *widget)
{
  GbPane *pane = gb_analysis_tab_get_pane (GB_ANALYSIS_TAB (widget));

  return pane != NULL && gtk_widget_grab_focus (GTK_WIDGET (pane));
}

static void
gb_analysis_tab_class_init (GbAnalysisTabClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_analysis_tab_finalize;
  GTK_WIDGET_CLASS (klass)->grab_focus = gb_analysis_tab_grab_focus;
  g_type_ensure (GB_TYPE_COMPARISON_BAR);
  g_type_ensure (GB_TYPE_GRAPH);
  g_type_ensure (GTK_TYPE_STRING_OBJECT);
  gb_template_use (klass, "tab/gb-analysis-tab.ui");
  gb_template_bind (klass, GbAnalysisTab, comparison);
  gb_template_bind (klass, GbAnalysisTab, empty);
  gb_template_bind (klass, GbAnalysisTab, scroller);
  gb_template_bind (klass, GbAnalysisTab, cards);
  gtk_widget_class_bind_template_callback (klass, on_drop_motion);
  gtk_widget_class_bind_template_callback (klass, on_drop_leave);
  gtk_widget_class_bind_template_callback (klass, on_drop);
  g_signal_new ("changed", GB_TYPE_ANALYSIS_TAB, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
}

static void
gb_analysis_tab_init (GbAnalysisTab *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GbAnalysisTab *
gb_analysis_tab_new (GbSession *session, const char *state)
{
  GbAnalysisTab *self = g_object_new (GB_TYPE_ANALYSIS_TAB, NULL);

  self->session = session;
  self->model = gb_tab_model_new (session);
  self->unopened = g_strdup (state);
  gb_comparison_bar_bind (self->comparison, self->model);
  return self;
}
