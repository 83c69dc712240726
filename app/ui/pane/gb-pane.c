/* gb-pane.c: lays out a view's parts, and has each follow the table's cursor. */
#include "ui/pane/gb-pane.h"

#include "analysis/view/gb-expr.h"
#include "ui/details/gb-details-panel.h"
#include "ui/details/gb-neighbours.h"
#include "ui/pane/gb-chip-bar.h"
#include "ui/pane/gb-exporter.h"
#include "ui/pane/gb-find-bar.h"
#include "ui/pane/gb-prompt-bar.h"
#include "ui/pane/gb-title-bar.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-breakpoint.h"
#include "ui/widgets/gb-widgets.h"

#define GRAPH_SHARE 0.4
#define MAIN_SHARE 0.56 /* beside source */
#define LIST_SHARE 0.74 /* beside the stack of one block or event */
#define NARROW_WIDTH 900

struct _GbPane
{
  GtkWidget parent_instance;

  GtkWidget *content;
  GbTitleBar *title_bar;
  GbPromptBar *prompt_bar;
  GbChipBar *chip_bar;
  GtkPaned *outer; /* the rest, and the details */
  GtkPaned *split; /* the graph or the neighbours, and the table */
  GtkWidget *upper;
  GbGraph *graph;
  GbSummaryTable *table;
  GbFindBar *find_bar;
  GMenuModel *above_menu;
  GMenu *below_menu;
  GtkWidget *details; /* these two are NULL until they are wanted */
  GtkWidget *neighbours;

  GbViewModel *model;
  GSimpleActionGroup *actions;
  GbExporter *exporter;
  GbBreakpoint breakpoint;
};

G_DEFINE_FINAL_TYPE (GbPane, gb_pane, GTK_TYPE_WIDGET)

GbViewModel *
gb_pane_get_model (GbPane *self)
{
  return self->model;
}

GActionGroup *
gb_pane_get_actions (GbPane *self)
{
  return G_ACTION_GROUP (self->actions);
}

static gboolean
is_open (GtkWidget *panel)
{
  return panel != NULL && gtk_widget_get_visible (panel);
}

static void
on_highlight_queries (gpointer result, const GError *error, gpointer data)
{
  GbPane *self = data;
  g_auto (GStrv) queries = result;
  g_autofree char *query = NULL;

  if (queries != NULL && queries[0] != NULL)
    query = gb_expr_any ((const char *const *) queries, FALSE);
  gb_graph_set_highlight (self->graph, query);
}

static void
follow_cursor (GbPane *self)
{
  GbPivotRows *rows = gb_summary_table_get_rows (self->table);

  if (is_open (GTK_WIDGET (self->table)))
    gb_pivot_rows_list_queries (rows, FALSE, on_highlight_queries, self);
  else
    gb_graph_set_highlight (self->graph, NULL);
  if (is_open (self->details))
    gb_details_panel_update (GB_DETAILS_PANEL (self->details));
  if (is_open (self->neighbours))
    gb_neighbours_show (GB_NEIGHBOURS (self->neighbours), gb_row_source_get_visible (rows));
}

/* Until the user moves a handle, the first child keeps its share of any size. */
static void
place_handle (GbPane *self, GParamSpec *spec, GtkPaned *paned)
{
  GtkOrientation orientation = gtk_orientable_get_orientation (GTK_ORIENTABLE (paned));
  int size = gtk_widget_get_size (GTK_WIDGET (paned), orientation), most;
  gboolean is_list = self->model != NULL && gb_view_model_get_view (self->model)->group[0] == NULL;

  g_object_get (paned, "max-position", &most, NULL);
  if (most == G_MAXINT || size == 0 || !is_open (gtk_paned_get_start_child (paned))
      || !is_open (gtk_paned_get_end_child (paned))
      || g_object_get_data (G_OBJECT (paned), "gb-placed") != NULL)
    return;
  g_object_set_data (G_OBJECT (paned), "gb-placed", paned);
  gtk_paned_set_position (paned,
                          (int) (size
                                 * (paned != self->outer || self->breakpoint.is_narrow ? GRAPH_SHARE
                                    : is_list                                          ? LIST_SHARE
                                              : MAIN_SHARE)));
}

/* Where the details do not fit beside the table they go below it, and the graph makes room. */
static void
lay_out (GbPane *self)
{
  const char *layout = gb_view_model_get_layout (self->model);
  gboolean has_table = !g_str_equal (layout, "graph"), has_details, has_neighbours;
  GtkWidget *focus = gb_widget_holds_focus (GTK_WIDGET (self))
                         ? gtk_root_get_focus (gtk_widget_get_root (GTK_WIDGET (self)))
                         : NULL;

  g_object_get (self->model, "details", &has_details, "neighbours", &has_neighbours, NULL);
  has_details &= has_table;
  has_neighbours &= has_table;
  if (has_details && self->details == NULL)
    gtk_paned_set_end_child (self->outer, self->details = gb_details_panel_new (
                                              gb_view_model_get_session (self->model),
                                              gb_summary_table_get_rows (self->table)));
  if (has_neighbours && self->neighbours == NULL)
    gtk_box_append (GTK_BOX (self->upper),
                    self->neighbours = g_object_new (GB_TYPE_NEIGHBOURS, NULL));

  if (self->details != NULL)
    gtk_widget_set_visible (self->details, has_details);
  if (self->neighbours != NULL)
    gtk_widget_set_visible (self->neighbours, has_neighbours);
  gtk_widget_set_visible (GTK_WIDGET (self->graph), !has_neighbours);
  gtk_widget_set_visible (self->upper, has_neighbours
                                           || (!g_str_equal (layout, "table")
                                               && !(has_details && self->breakpoint.is_narrow)));
  gtk_widget_set_visible (GTK_WIDGET (self->table), has_table);
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self->outer), self->breakpoint.is_narrow
                                                                    ? GTK_ORIENTATION_VERTICAL
                                                                    : GTK_ORIENTATION_HORIZONTAL);
  gb_title_bar_set_narrow (self->title_bar, self->breakpoint.is_narrow);
  if (focus != NULL && !gtk_widget_is_visible (focus))
    gtk_widget_grab_focus (GTK_WIDGET (self));
  follow_cursor (self);
}

static void
fit (GbPane *self)
{
  g_object_set_data (G_OBJECT (self->outer), "gb-placed", NULL);
  lay_out (self);
}

static void
gb_pane_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                 int *natural, int *minimum_baseline, int *natural_baseline)
{
  GbPane *self = GB_PANE (widget);

  gtk_widget_measure (self->content, orientation, -1, minimum, natural, NULL, NULL);
  /* A wide pane can become narrow, and then needs less. */
  if (orientation == GTK_ORIENTATION_HORIZONTAL && !self->breakpoint.is_narrow)
    *minimum = MIN (*minimum, NARROW_WIDTH / 2);
}

static void
gb_pane_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  GbPane *self = GB_PANE (widget);
  int least;

  gtk_widget_measure (self->content, GTK_ORIENTATION_HORIZONTAL, -1, &least, NULL, NULL, NULL);
  gtk_widget_allocate (self->content, MAX (width, least), height, baseline, NULL);
  gb_breakpoint_check (&self->breakpoint);
}

static gboolean
gb_pane_grab_focus (GtkWidget *widget)
{
  GbPane *self = GB_PANE (widget);

  return gtk_widget_grab_focus (is_open (GTK_WIDGET (self->table)) ? GTK_WIDGET (self->table)
                                                                   : GTK_WIDGET (self->graph));
}

static void
close_pane (GbPane *self)
{
  g_signal_emit_by_name (self, "close");
}

static void
start_find (GbPane *self)
{
  gboolean in_graph =
      !is_open (GTK_WIDGET (self->table)) || gb_widget_holds_focus (GTK_WIDGET (self->graph));

  if (!in_graph || !gb_graph_start_search (self->graph))
    gb_find_bar_start (self->find_bar);
}

static void
show_summary_table (GbPane *self)
{
  gb_tab_model_zoom_to_selection (gb_view_model_get_tab (self->model));
  g_action_group_activate_action (G_ACTION_GROUP (self->actions), "focus-table", NULL);
}

static void
open_in_new_tab (GbPane *self, GVariant *unused, GAction *action)
{
  const GbRange *span = gb_tab_model_get_span (gb_view_model_get_tab (self->model));
  g_autoptr (GbView) view = gb_view_model_dup_view (self->model);

  if (span != NULL && g_str_equal (g_action_get_name (action), "zoom-new-tab"))
    view->range = *span;
  gb_session_open_view (gb_view_model_get_session (self->model), &(GbViewRequest){ view });
}

static void
pass_to_graph (GbPane *self, GVariant *action)
{
  gtk_widget_activate_action (GTK_WIDGET (self->graph), g_variant_get_string (action, NULL), NULL);
}

void
gb_pane_show_source (GbPane *self)
{
  g_object_set (self->model, "details", TRUE, NULL);
  gb_summary_table_reveal (self->table);
  gb_row_source_step (gb_summary_table_get_rows (self->table),
                      &(GbRowStep){ .kind = GB_ROWS_PICK_CODE });
}

void
gb_pane_save (GbPane *self, GKeyFile *file, const char *group)
{
  gb_view_model_save (self->model, file, group);
  gb_summary_table_save (self->table, file, group);
}

void
gb_pane_restore (GbPane *self, GKeyFile *file, const char *group)
{
  gb_summary_table_restore (self->table, file, group);
}

static void
gb_pane_dispose (GObject *object)
{
  GbPane *self = GB_PANE (object);

  gb_actions_remove_all (self->actions);
  g_clear_pointer (&self->exporter, gb_exporter_free);
  gb_breakpoint_clear (&self->breakpoint);
  if (self->content != NULL)
    gtk_widget_unparent (self->content);
  G_OBJECT_CLASS (gb_pane_parent_class)->dispose (object);
}

static void
gb_pane_finalize (GObject *object)
{
  GbPane *self = GB_PANE (object);

  g_object_unref (self->actions);
  g_object_unref (self->model);
  G_OBJECT_CLASS (gb_pane_parent_class)->finalize (object);
}

static void
gb_pane_class_init (GbPaneClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = gb_pane_dispose;
  G_OBJECT_CLASS (klass)->finalize = gb_pane_finalize;
  widget_class->measure = gb_pane_measure;
  widget_class->size_allocate = gb_pane_size_allocate;
  widget_class->grab_focus = gb_pane_grab_focus;
  gtk_widget_class_set_css_name (widget_class, "gbpane");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
  g_type_ensure (GB_TYPE_TITLE_BAR);
  g_type_ensure (GB_TYPE_PROMPT_BAR);
  g_type_ensure (GB_TYPE_CHIP_BAR);
  g_type_ensure (GB_TYPE_GRAPH);
  g_type_ensure (GB_TYPE_SUMMARY_TABLE);
  g_type_ensure (GB_TYPE_FIND_BAR);
  gb_template_use (widget_class, "pane/gb-pane.ui");
  gb_template_bind (widget_class, GbPane, content);
  gb_template_bind (widget_class, GbPane, title_bar);
  gb_template_bind (widget_class, GbPane, prompt_bar);
  gb_template_bind (widget_class, GbPane, chip_bar);
  gb_template_bind (widget_class, GbPane, outer);
  gb_template_bind (widget_class, GbPane, split);
  gb_template_bind (widget_class, GbPane, upper);
  gb_template_bind (widget_class, GbPane, graph);
  gb_template_bind (widget_class, GbPane, table);
  gb_template_bind (widget_class, GbPane, find_bar);
  gb_template_bind (widget_class, GbPane, above_menu);
  gb_template_bind (widget_class, GbPane, below_menu);
  gtk_widget_class_bind_template_callback (widget_class, follow_cursor);
  gtk_widget_class_bind_template_callback (widget_class, place_handle);
  g_signal_new ("close", GB_TYPE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
gb_pane_init (GbPane *self)
{
  self->actions = g_simple_action_group_new ();
  self->breakpoint = (GbBreakpoint){ self, NARROW_WIDTH, G_CALLBACK (fit) };
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
add_actions (GbPane *self)
{
  static const GbAction own[] = {
    GB_ACTION ("close", close_pane),
    GB_ACTION ("focus", gtk_widget_grab_focus),
    GB_ACTION ("find", start_find),
    GB_ACTION ("summary-table", show_summary_table),
    GB_ACTION ("new-tab", open_in_new_tab),
    GB_ACTION ("zoom-new-tab", open_in_new_tab),
    GB_ACTION ("to-graph", pass_to_graph, "s"),
    { NULL },
  };
  static const char *const properties[] = { "layout", "details", "neighbours" };

  gb_actions_add (self->actions, own, self);
  for (guint i = 0; i < G_N_ELEMENTS (properties); i++)
    {
      g_autofree char *signal = g_strconcat ("notify::", properties[i], NULL);

      gb_actions_add_property (self->actions, properties[i], self->model, properties[i]);
      gb_observe (self->model, signal, lay_out, self);
    }
  gtk_widget_insert_action_group (GTK_WIDGET (self), "pane", G_ACTION_GROUP (self->actions));
}

GbPane *
gb_pane_new (GbViewModel *model)
{
  GbPane *self = g_object_new (GB_TYPE_PANE, NULL);
  GActionMap *actions = G_ACTION_MAP (self->actions);

  self->model = g_object_ref (model);
  gb_title_bar_bind (self->title_bar, model, actions);
  gb_prompt_bar_bind (self->prompt_bar, model, actions);
  gb_chip_bar_bind (self->chip_bar, model, actions);
  gb_summary_table_bind (self->table, model, actions);
  gb_find_bar_bind (self->find_bar, self->table, actions);
  self->exporter = gb_exporter_new (model, self->graph, actions);
  add_actions (self);

  gb_graph_bind (self->graph, gb_view_model_get_tab (model));
  gb_graph_set_model (self->graph, model);
  g_menu_prepend_submenu (self->below_menu, _ ("C_hart"),
                          gb_title_bar_get_chart_menu (self->title_bar));
  gb_graph_set_menu (self->graph, self->above_menu, G_MENU_MODEL (self->below_menu));
  gb_observe (self->graph, "box-activated", gb_summary_table_pick_box, self->table);
  gb_observe (self->graph, "box-menu-requested", gb_summary_table_popup_box, self->table);

  gb_widget_set_name (GTK_WIDGET (self),
                      gb_session_get_title (gb_view_model_get_session (model),
                                            gb_view_model_get_view (model)->table));
  lay_out (self);
  return self;
}
