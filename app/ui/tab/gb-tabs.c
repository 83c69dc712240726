/* gb-tabs.c: opening, naming and saving tabs. */
#include "ui/tab/gb-tabs.h"

#include "document/options/gb-presets.h"
#include "ui/model/gb-filter-words.h"
#include "ui/pages/gb-pages.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-dialogs.h"

#define GROUP "window"
#define STATE_VERSION 1
#define MAX_TABS 100
#define MAX_STACKED_VIEWS 3
#define TAB_KEY "gb-tab"

struct _GbTabs
{
  GtkBox parent_instance;

  AdwTabView *view;
  GbSession *session;
  GActionMap *actions;
  gboolean is_restoring; /* the tabs passed on the way are not opened */
};

typedef struct
{
  const GbPageType *type; /* NULL for an analysis */
  gboolean is_named;      /* otherwise the title follows the first card */
  gboolean is_asked;      /* by a command line; the next one replaces it */
} Tab;

G_DEFINE_FINAL_TYPE (GbTabs, gb_tabs, GTK_TYPE_BOX)

static Tab *
get_tab (gpointer child)
{
  return g_object_get_data (child, TAB_KEY);
}

static int
count_tabs (GbTabs *self)
{
  return adw_tab_view_get_n_pages (self->view);
}

static GtkWidget *
get_child (GbTabs *self, int index)
{
  return adw_tab_page_get_child (adw_tab_view_get_nth_page (self->view, index));
}

static GtkWidget *
get_current (GbTabs *self)
{
  AdwTabPage *page = adw_tab_view_get_selected_page (self->view);

  return page != NULL ? adw_tab_page_get_child (page) : NULL;
}

static void
select_child (GbTabs *self, gpointer child)
{
  adw_tab_view_set_selected_page (self->view, adw_tab_view_get_page (self->view, child));
  gtk_widget_grab_focus (child);
}

GbAnalysisTab *
gb_tabs_get_analysis (GbTabs *self)
{
  return GB_IS_ANALYSIS_TAB (get_current (self)) ? GB_ANALYSIS_TAB (get_current (self)) : NULL;
}

GbPane *
gb_tabs_get_pane (GbTabs *self)
{
  GtkWidget *child = get_current (self);

  if (child == NULL || GB_IS_ANALYSIS_TAB (child))
    return child != NULL ? gb_analysis_tab_get_pane (GB_ANALYSIS_TAB (child)) : NULL;
  return GB_IS_PANE (GB_TAB_PAGE (child)->focus) ? GB_PANE (GB_TAB_PAGE (child)->focus) : NULL;
}

GStrv
gb_tabs_list_shown (GbTabs *self)
{
  if (gb_tabs_get_analysis (self) != NULL)
    return gb_analysis_tab_list_graphs (gb_tabs_get_analysis (self));
  return g_strsplit (get_current (self) != NULL ? get_tab (get_current (self))->type->id : "", " ",
                     1);
}

static void
set_title (GbTabs *self, gpointer child, const char *title)
{
  g_autofree char *valid = g_utf8_make_valid (title, (gssize) strnlen (title, 200));

  adw_tab_page_set_title (adw_tab_view_get_page (self->view, child), valid);
}

static void
on_analysis_changed (GbTabs *self, GbAnalysisTab *analysis)
{
  g_autofree char *title = gb_analysis_tab_suggest_title (analysis);

  if (gtk_widget_get_parent (GTK_WIDGET (analysis)) == NULL)
    return;
  if (!get_tab (analysis)->is_named)
    set_title (self, analysis, title);
  g_signal_emit_by_name (self, "changed");
}

static void
on_selected (GbTabs *self)
{
  if (self->is_restoring || get_current (self) == NULL)
    return;
  if (gb_tabs_get_analysis (self) != NULL)
    gb_analysis_tab_open (gb_tabs_get_analysis (self));
  gb_actions_enable (self->actions, "rename", gb_tabs_get_analysis (self) != NULL);
  gtk_widget_grab_focus (get_current (self));
  g_signal_emit_by_name (self, "changed");
}

static void
add_tab (GbTabs *self, GtkWidget *child, Tab tab, const char *title)
{
  g_object_set_data_full (G_OBJECT (child), TAB_KEY, g_memdup2 (&tab, sizeof tab), g_free);
  adw_tab_view_append (self->view, gb_widget_mute_while_covered (child));
  set_title (self, child, title);
  if (GB_IS_ANALYSIS_TAB (child))
    gb_observe (child, "changed", on_analysis_changed, self);
  select_child (self, child);
}

/* With a NULL @title it is named after its first card. */
static GbAnalysisTab *
add_analysis (GbTabs *self, const char *title, const char *state)
{
  GbAnalysisTab *analysis = gb_analysis_tab_new (self->session, state);

  add_tab (self, GTK_WIDGET (analysis), (Tab){ .is_named = title != NULL }, title ?: _ ("New Tab"));
  on_analysis_changed (self, analysis);
  return analysis;
}

static void
new_tab (GbTabs *self)
{
  add_analysis (self, NULL, NULL);
}

/* The tab in sight, else the last one that is no page, else a new one with the main table. */
static GbAnalysisTab *
ensure_analysis (GbTabs *self)
{
  for (int i = count_tabs (self) - 1; i >= 0 && gb_tabs_get_analysis (self) == NULL; i--)
    if (GB_IS_ANALYSIS_TAB (get_child (self, i)))
      select_child (self, get_child (self, i));
  if (gb_tabs_get_analysis (self) == NULL)
    gb_analysis_tab_add_graph (add_analysis (self, NULL, NULL),
                               gb_presets_choose_table (gb_session_get_trace (self->session))->id,
                               "both");
  return gb_tabs_get_analysis (self);
}

static void
open_view (GbTabs *self, const GbViewRequest *request)
{
  GbPane *pane =
      gb_analysis_tab_add_view (add_analysis (self, request->title, NULL), request->view);

  gtk_widget_grab_focus (GTK_WIDGET (pane));
  if (request->shows_source)
    gb_pane_show_source (pane);
}

/* A preset's own filter says less than the title of its graph. */
static const char *
choose_title (GbTabs *self, const GbView *view)
{
  return view->name != NULL && view->filters[0] != NULL
             ? gb_session_get_title (self->session, view->table)
             : NULL;
}

/* Stacked in one tab, or if they are many, in several. */
static void
open_views (GbTabs *self, GPtrArray *views)
{
  for (guint i = 0; i < views->len; i++)
    if (i % MAX_STACKED_VIEWS == 0)
      open_view (self, &(GbViewRequest){ views->pdata[i], choose_title (self, views->pdata[i]) });
    else
      gb_analysis_tab_add_view (gb_tabs_get_analysis (self), views->pdata[i]);
}

static gboolean
show_page (GbTabs *self, const char *id, const char *state)
{
  const GbPageType *type = gb_pages_find (id, gb_session_get_trace (self->session));

  for (int i = 0; type != NULL && i < count_tabs (self); i++)
    if (get_tab (get_child (self, i))->type == type)
      {
        select_child (self, get_child (self, i));
        return TRUE;
      }
  if (type != NULL)
    add_tab (self, gb_tab_page_new (type, self->session, state), (Tab){ type }, _ (type->title));
  return type != NULL;
}

static void
on_show_page (GbTabs *self, GVariant *id)
{
  if (!show_page (self, g_variant_get_string (id, NULL), NULL))
    gb_session_say (self->session, _ ("This trace has nothing for that page"));
}

/* Goes to the tab that is about just that graph, or makes one. */
static void
show_graph (GbTabs *self, GVariant *target)
{
  const char *id = g_variant_get_string (target, NULL);
  g_auto (GStrv) shown = gb_tabs_list_shown (self);

  for (int i = 0; shown[0] != NULL && i < count_tabs (self); i++)
    if (GB_IS_ANALYSIS_TAB (get_child (self, i)) && !get_tab (get_child (self, i))->is_named)
      {
        GbAnalysisTab *analysis = GB_ANALYSIS_TAB (get_child (self, i));
        g_auto (GStrv) ids = NULL;

        gb_analysis_tab_open (analysis);
        ids = gb_analysis_tab_list_graphs (analysis);
        if (g_strv_equal ((const char *const *) ids, (const char *[]){ id, NULL }))
          {
            select_child (self, analysis);
            return;
          }
      }
  gb_analysis_tab_add_graph (
      shown[0] == NULL ? gb_tabs_get_analysis (self) : add_analysis (self, NULL, NULL), id, "both");
}

/* A graph that is dropped on a page, which cannot stack it. */
static gboolean
on_drop (GbTabs *self, const GValue *value)
{
  g_action_group_activate_action (
      G_ACTION_GROUP (self->actions), "show-graph",
      g_variant_new_string (gtk_string_object_get_string (g_value_get_object (value))));
  return TRUE;
}

/* The name of the action says where, and with what. */
static void
add_graph (GbTabs *self, GVariant *id, GAction *action)
{
  const char *name = g_action_get_name (action);
  GbAnalysisTab *analysis = g_str_has_prefix (name, "add-") ? gb_tabs_get_analysis (self) : NULL;

  gb_analysis_tab_add_graph (analysis ?: add_analysis (self, NULL, NULL),
                             g_variant_get_string (id, NULL), strchr (name, '-') + 1);
}

static GbTabModel *
duplicate (GbTabs *self)
{
  g_autofree char *state = gb_analysis_tab_save (ensure_analysis (self));

  return gb_analysis_tab_get_model (add_analysis (self, NULL, state));
}

static void
on_duplicate (GbTabs *self)
{
  duplicate (self);
}

static void
on_baseline_chosen (gpointer self, const char *path)
{
  gb_tab_model_compare (duplicate (self), path, GB_RANGE_WHOLE);
}

static void
compare_trace (GbTabs *self)
{
  g_autofree char *patterns = gb_document_dup_patterns ();

  gb_dialog_open_file (GTK_WIDGET (self), _ ("Choose the Baseline"), _ ("Traces"), patterns,
                       on_baseline_chosen, self);
}

/* The baseline is the selected span, or else what is shown. */
static void
compare_range (GbTabs *self)
{
  GbTabModel *model = gb_analysis_tab_get_model (ensure_analysis (self));
  GbRange range = gb_tab_model_get_span (model) != NULL ? *gb_tab_model_get_span (model)
                                                        : gb_tab_model_get_range (model);

  gb_tab_model_compare (duplicate (self), NULL, range);
  gb_session_say (self->session, _ ("Now zoom to the range that you want to compare with it"));
}

static gboolean
on_range_entered (GtkWidget *analysis, const char *text, GError **error)
{
  GbTabModel *model = gb_analysis_tab_get_model (GB_ANALYSIS_TAB (analysis));
  GbRange range = GB_RANGE_WHOLE;

  if (*text != '\0' && !gb_range_parse (&range, gb_tab_model_get_trace (model), text, error))
    return FALSE;
  gb_tab_model_set_range (model, range);
  return TRUE;
}

static void
zoom_to_range (GbTabs *self)
{
  GbAnalysisTab *analysis = ensure_analysis (self);
  g_autofree char *text =
      gb_format_range_to_edit (gb_session_get_trace (self->session),
                               gb_tab_model_get_range (gb_analysis_tab_get_model (analysis)));

  gb_dialog_ask (GTK_WIDGET (analysis), _ ("Zoom to Range"),
                 _ ("Write FROM:TO, as times or the names of marks. Either side may be empty."),
                 text, _ ("_Zoom"), on_range_entered);
}

static void
show_whole_trace (GbTabs *self)
{
  gb_tab_model_set_range (gb_analysis_tab_get_model (ensure_analysis (self)), GB_RANGE_WHOLE);
}

static gboolean
on_renamed (GtkWidget *child, const char *text, GError **error)
{
  GbTabs *self = GB_TABS (gtk_widget_get_ancestor (child, GB_TYPE_TABS));

  *get_tab (child) = (Tab){ .is_named = *text != '\0' };
  set_title (self, child, text);
  on_analysis_changed (self, GB_ANALYSIS_TAB (child));
  return TRUE;
}

static void
rename_tab (GbTabs *self)
{
  gb_dialog_ask (get_current (self), _ ("Rename Tab"),
                 _ ("With no name, a tab is named after its first graph."),
                 adw_tab_page_get_title (adw_tab_view_get_selected_page (self->view)),
                 _ ("_Rename"), on_renamed);
}

static gboolean
on_close_page (GbTabs *self, AdwTabPage *page)
{
  gb_widget_release_focus (adw_tab_page_get_child (page));
  if (count_tabs (self) == 1)
    new_tab (self);
  adw_tab_view_close_page_finish (self->view, page, TRUE);
  on_selected (self);
  return GDK_EVENT_STOP;
}

static void
close_tab (GbTabs *self)
{
  adw_tab_view_close_page (self->view, adw_tab_view_get_selected_page (self->view));
}

static void
step_tab (GbTabs *self, GVariant *unused, GAction *action)
{
  int step = g_str_equal (g_action_get_name (action), "next") ? 1 : count_tabs (self) - 1;

  select_child (self, get_child (self, (adw_tab_view_get_page_position (
                                            self->view, adw_tab_view_get_selected_page (self->view))
                                        + step)
                                           % count_tabs (self)));
}

void
gb_tabs_save (GbTabs *self, GKeyFile *state)
{
  g_key_file_set_integer (state, GROUP, "version", STATE_VERSION);
  for (int i = 0; i < count_tabs (self); i++)
    {
      GtkWidget *child = get_child (self, i);
      g_autofree char *group = g_strdup_printf ("tab %d", i), *cards = NULL;
      Tab *tab = get_tab (child);

      if (child == get_current (self))
        g_key_file_set_integer (state, GROUP, "current", i);
      if (tab->type != NULL)
        {
          g_key_file_set_string (state, group, "page", tab->type->id);
          if (GB_TAB_PAGE (child)->state != NULL)
            g_key_file_set_string (state, group, "state", GB_TAB_PAGE (child)->state);
          continue;
        }
      cards = gb_analysis_tab_save (GB_ANALYSIS_TAB (child));
      g_key_file_set_string (state, group, "title",
                             adw_tab_page_get_title (adw_tab_view_get_nth_page (self->view, i)));
      g_key_file_set_boolean (state, group, "named", tab->is_named);
      g_key_file_set_boolean (state, group, "asked", tab->is_asked);
      g_key_file_set_string (state, group, "cards", cards);
    }
}

static void
restore_tab (GbTabs *self, GKeyFile *state, const char *group, gboolean keep_asked)
{
  g_autofree char *page = g_key_file_get_string (state, group, "page", NULL);
  g_autofree char *title = g_key_file_get_string (state, group, "title", NULL);
  g_autofree char *cards = g_key_file_get_string (state, group, "cards", NULL);
  g_autofree char *own = g_key_file_get_string (state, group, "state", NULL);
  gboolean is_asked = g_key_file_get_boolean (state, group, "asked", NULL);

  if (page != NULL)
    show_page (self, page, own);
  else if (cards != NULL && strstr (cards, "[card 0]") != NULL && (keep_asked || !is_asked))
    {
      Tab *tab = get_tab (add_analysis (self, title ?: "", cards));

      tab->is_named = g_key_file_get_boolean (state, group, "named", NULL);
      tab->is_asked = is_asked;
    }
}

void
gb_tabs_restore (GbTabs *self, GKeyFile *state, GPtrArray *asked)
{
  gboolean is_readable = g_key_file_get_integer (state, GROUP, "version", NULL) == STATE_VERSION;
  int saved_current = g_key_file_get_integer (state, GROUP, "current", NULL), current = 0, n_saved;

  self->is_restoring = TRUE;
  for (int i = 0; is_readable && i < MAX_TABS; i++)
    {
      g_autofree char *group = g_strdup_printf ("tab %d", i);

      restore_tab (self, state, group, asked->len == 0);
      if (i == saved_current)
        current = MAX (count_tabs (self) - 1, 0);
    }
  if ((n_saved = count_tabs (self)) > 0)
    select_child (self, get_child (self, current));
  self->is_restoring = FALSE;

  open_views (self, asked);
  for (int i = n_saved; i < count_tabs (self); i++)
    get_tab (get_child (self, i))->is_asked = TRUE;
  /* A recording that has only just begun may not have its heap yet. */
  if (count_tabs (self) == 0 && gb_session_is_growing (self->session))
    gb_analysis_tab_add_graph (add_analysis (self, NULL, NULL), "heap", "both");
  else if (count_tabs (self) == 0 && !show_page (self, "summary", NULL))
    ensure_analysis (self);
  on_selected (self);
}

void
gb_tabs_bind (GbTabs *self, GbSession *session, GActionMap *actions)
{
  static const GbAction own[] = {
    GB_ACTION ("new", new_tab),
    GB_ACTION ("duplicate", on_duplicate),
    GB_ACTION ("rename", rename_tab),
    GB_ACTION ("close", close_tab),
    GB_ACTION ("next", step_tab),
    GB_ACTION ("previous", step_tab),
    GB_ACTION ("show-page", on_show_page, "s"),
    GB_ACTION ("show-graph", show_graph, "s"),
    GB_ACTION ("add-both", add_graph, "s"),
    GB_ACTION ("add-graph", add_graph, "s"),
    GB_ACTION ("open-both", add_graph, "s"),
    GB_ACTION ("open-table", add_graph, "s"),
    GB_ACTION ("compare-trace", compare_trace),
    GB_ACTION ("compare-range", compare_range),
    GB_ACTION ("zoom-to-range", zoom_to_range),
    GB_ACTION ("whole-trace", show_whole_trace),
    { NULL },
  };

  self->session = session;
  self->actions = actions;
  gb_actions_add (actions, own, self);
  gb_observe (session, "view-requested", open_view, self);
  gb_observe (session, "views-requested", open_views, self);
}

static gboolean
drop_one_tab (gpointer data)
{
  GPtrArray *closed = data;

  g_ptr_array_remove_index (closed, closed->len - 1);
  if (closed->len > 0)
    return G_SOURCE_CONTINUE;
  g_application_release (g_application_get_default ());
  return G_SOURCE_REMOVE;
}

/* A tab's widgets take milliseconds to free, so many tabs go one at a time, between frames. */
static void
drop_tabs_later (GbTabs *self)
{
  GPtrArray *closed = g_ptr_array_new_with_free_func (g_object_unref);

  g_ptr_array_add (closed, g_object_ref (self->session));
  for (int i = 0; i < count_tabs (self); i++)
    g_ptr_array_add (closed, g_object_ref (get_child (self, i)));
  g_application_hold (g_application_get_default ());
  g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, drop_one_tab, closed,
                   (GDestroyNotify) g_ptr_array_unref);
}

static void
gb_tabs_dispose (GObject *object)
{
  GbTabs *self = GB_TABS (object);

  if (self->view != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->view, self);
      drop_tabs_later (self);
      self->view = NULL;
    }
  G_OBJECT_CLASS (gb_tabs_parent_class)->dispose (object);
}

static void
gb_tabs_class_init (GbTabsClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_tabs_dispose;
  g_type_ensure (GTK_TYPE_STRING_OBJECT);
  gb_template_use (klass, "tab/gb-tabs.ui");
  gb_template_bind (klass, GbTabs, view);
  gtk_widget_class_bind_template_callback (klass, on_selected);
  gtk_widget_class_bind_template_callback (klass, on_drop);
  gtk_widget_class_bind_template_callback (klass, on_close_page);
  g_signal_new ("changed", GB_TYPE_TABS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
gb_tabs_init (GbTabs *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
