/* gb-window-tabs.c: the tabs of a window, and their saved form.
 *
 * While a document is open there is always at least one tab.
 */
#include "document/options/gb-presets.h"
#include "ui/window/gb-window-internal.h"

#define GROUP "window"
#define STATE_VERSION 1
#define MAX_TABS 100
#define MAX_STACKED_VIEWS 3
#define MAX_TITLE_WIDTH 30
#define TAB_KEY "gb-tab"

typedef struct
{
  GtkWidget *label;
  const GbPageType *type; /* NULL for an analysis */
  gboolean is_named;      /* by the user; otherwise the title follows the first card */
  gboolean is_asked;      /* by a command line; the next one replaces it */
} Tab;

static Tab *
get_tab (gpointer page)
{
  return g_object_get_data (page, TAB_KEY);
}

static GtkWidget *
get_current_page (GbWindow *self)
{
  int index = gtk_notebook_get_current_page (self->tabs);

  return index >= 0 ? gtk_notebook_get_nth_page (self->tabs, index) : NULL;
}

GbAnalysisTab *
gb_window_get_analysis (GbWindow *self)
{
  GtkWidget *page = get_current_page (self);

  return GB_IS_ANALYSIS_TAB (page) ? GB_ANALYSIS_TAB (page) : NULL;
}

static void
set_title (GbWindow *self, GtkWidget *page, const char *title)
{
  GtkWidget *label = get_tab (page)->label;
  gboolean is_long = strlen (title) > MAX_TITLE_WIDTH + 8;

  gb_widget_set_text (label, title);
  /* A tab is only as wide as its minimum. */
  gtk_label_set_ellipsize (GTK_LABEL (label), is_long ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_NONE);
  gtk_label_set_width_chars (GTK_LABEL (label), is_long ? MAX_TITLE_WIDTH : -1);
  gb_widget_set_name (gtk_widget_get_parent (gtk_widget_get_parent (label)),
                      gtk_label_get_text (GTK_LABEL (label)));
}

static void
on_analysis_changed (GbWindow *self, GbAnalysisTab *analysis)
{
  const char *title = gb_analysis_tab_suggest_title (analysis);

  if (!get_tab (analysis)->is_named)
    set_title (self, GTK_WIDGET (analysis), title != NULL ? title : _ ("New Tab"));
  gb_window_update (self);
  gb_window_queue_save (self);
}

static void
focus_page (GtkWidget *page)
{
  GbPane *pane =
      GB_IS_ANALYSIS_TAB (page) ? gb_analysis_tab_get_pane (GB_ANALYSIS_TAB (page)) : NULL;

  if (pane != NULL)
    gtk_widget_grab_focus (GTK_WIDGET (pane));
}

static void
on_page_shown (GbWindow *self)
{
  GbAnalysisTab *analysis;

  if (self->is_changing_tabs)
    return;
  if ((analysis = gb_window_get_analysis (self)) != NULL)
    gb_analysis_tab_open (analysis);
  gb_window_update (self);
  gb_window_queue_save (self);
}

static void
close_page (GtkWidget *page)
{
  GbWindow *self = GB_WINDOW (gtk_widget_get_root (page));

  if (gtk_notebook_get_n_pages (self->tabs) == 1)
    gb_window_add_analysis (self, NULL, NULL);
  gb_window_release_focus (self, page);
  gtk_notebook_remove_page (self->tabs, gtk_notebook_page_num (self->tabs, page));
  on_page_shown (self);
  focus_page (get_current_page (self));
}

void
gb_window_close_tab (GbWindow *self)
{
  close_page (get_current_page (self));
}

static Tab *
add_tab (GbWindow *self, GtkWidget *page, const char *title)
{
  GtkWidget *close = gb_widget_new_icon_button ("window-close-symbolic", _ ("Close Tab"));
  Tab *tab = g_new0 (Tab, 1);
  int index;

  tab->label = gb_widget_new_label (NULL, NULL);

  gtk_widget_set_focusable (close, FALSE);
  g_signal_connect_swapped (close, "clicked", G_CALLBACK (close_page), page);
  g_object_set_data_full (G_OBJECT (page), TAB_KEY, tab, g_free);
  index = gtk_notebook_append_page (
      self->tabs, gb_widget_mute_while_covered (page),
      gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 6, NULL, tab->label, close, NULL));
  gtk_notebook_set_tab_reorderable (self->tabs, page, TRUE);
  set_title (self, page, title);
  gtk_notebook_set_current_page (self->tabs, index);
  return tab;
}

GbAnalysisTab *
gb_window_add_analysis (GbWindow *self, const char *title, const char *state)
{
  GbAnalysisTab *analysis = gb_analysis_tab_new (self, state);
  gboolean was_changing = self->is_changing_tabs;

  self->is_changing_tabs = TRUE;
  add_tab (self, GTK_WIDGET (analysis), title != NULL ? title : _ ("New Tab"))->is_named =
      title != NULL;
  self->is_changing_tabs = was_changing;
  g_signal_connect_swapped (analysis, "changed", G_CALLBACK (on_analysis_changed), self);
  on_page_shown (self);
  focus_page (GTK_WIDGET (analysis));
  return analysis;
}

GbAnalysisTab *
gb_window_ensure_analysis (GbWindow *self)
{
  for (int i = gtk_notebook_get_n_pages (self->tabs) - 1;
       i >= 0 && gb_window_get_analysis (self) == NULL; i--)
    if (GB_IS_ANALYSIS_TAB (gtk_notebook_get_nth_page (self->tabs, i)))
      gtk_notebook_set_current_page (self->tabs, i);
  return gb_window_get_analysis (self) ?: gb_window_add_analysis (self, NULL, NULL);
}

void
gb_window_open_view (GbWindow *self, const GbView *view)
{
  GbAnalysisTab *analysis = gb_window_add_analysis (self, NULL, NULL);

  gb_analysis_tab_add_view (analysis, view, GB_LAYOUT_BOTH);
  focus_page (GTK_WIDGET (analysis));
}

void
gb_window_open_views (GbWindow *self, GPtrArray *views)
{
  for (guint i = 0; i < views->len; i++)
    if (i % MAX_STACKED_VIEWS == 0)
      gb_window_open_view (self, views->pdata[i]);
    else
      gb_analysis_tab_add_view (gb_window_get_analysis (self), views->pdata[i], GB_LAYOUT_BOTH);
}

void
gb_window_register_page (GbWindow *self, const GbPageType *type)
{
  g_ptr_array_add (self->page_types, (gpointer) type);
  gb_widget_append_item (self->pages_menu, _ (type->title), "win.show-page", type->id, NULL);
}

static const GbPageType *
find_page_type (GbWindow *self, const char *id)
{
  for (guint i = 0; i < self->page_types->len; i++)
    if (g_strcmp0 (((GbPageType *) self->page_types->pdata[i])->id, id) == 0)
      return self->page_types->pdata[i];
  return NULL;
}

void
gb_window_show_page (GbWindow *self, const char *id)
{
  const GbPageType *type = find_page_type (self, id);

  if (type == NULL || self->trace == NULL)
    return;
  for (int i = 0; i < gtk_notebook_get_n_pages (self->tabs); i++)
    if (get_tab (gtk_notebook_get_nth_page (self->tabs, i))->type == type)
      {
        gtk_notebook_set_current_page (self->tabs, i);
        return;
      }
  if (type->is_available == NULL || type->is_available (self->trace))
    add_tab (self, type->create (self), _ (type->title))->type = type;
  else
    gb_window_show_message (self, _ ("This trace has nothing for that page"));
}

static gboolean
on_renamed (GtkWidget *page, const char *text, GError **error)
{
  GbWindow *self = GB_WINDOW (gtk_widget_get_root (page));

  get_tab (page)->is_named = *text != '\0';
  get_tab (page)->is_asked = FALSE;
  set_title (self, page, text);
  on_analysis_changed (self, GB_ANALYSIS_TAB (page));
  return TRUE;
}

void
gb_window_rename_tab (GbWindow *self)
{
  GbAnalysisTab *analysis = gb_window_get_analysis (self);

  if (analysis != NULL)
    gb_dialog_ask (GTK_WIDGET (analysis), _ ("Rename Tab"),
                   _ ("With no name, a tab is named after its first graph."),
                   gtk_label_get_text (GTK_LABEL (get_tab (analysis)->label)), _ ("_Rename"),
                   on_renamed);
}

void
gb_window_clear_tabs (GbWindow *self)
{
  self->is_changing_tabs = TRUE;
  while (gtk_notebook_get_n_pages (self->tabs) > 0)
    gtk_notebook_remove_page (self->tabs, -1);
  self->is_changing_tabs = FALSE;
}

void
gb_window_save_range (GKeyFile *state, const char *group, GbRange range)
{
  g_key_file_set_int64 (state, group, "from", range.from);
  g_key_file_set_int64 (state, group, "to", range.to);
}

GbRange
gb_window_load_range (GKeyFile *state, const char *group)
{
  GbRange range = { g_key_file_get_int64 (state, group, "from", NULL),
                    g_key_file_get_int64 (state, group, "to", NULL) };

  return range.from >= 0 && range.from < range.to ? range : GB_RANGE_WHOLE;
}

void
gb_window_save_tabs (GbWindow *self, GKeyFile *state)
{
  g_key_file_set_integer (state, GROUP, "version", STATE_VERSION);
  g_key_file_set_integer (state, GROUP, "current", gtk_notebook_get_current_page (self->tabs));
  for (int i = 0; i < gtk_notebook_get_n_pages (self->tabs); i++)
    {
      GtkWidget *page = gtk_notebook_get_nth_page (self->tabs, i);
      g_autofree char *group = g_strdup_printf ("tab %d", i), *cards = NULL;
      Tab *tab = get_tab (page);

      if (tab->type != NULL)
        {
          g_key_file_set_string (state, group, "page", tab->type->id);
          continue;
        }
      cards = gb_analysis_tab_save (GB_ANALYSIS_TAB (page));
      g_key_file_set_string (state, group, "title", gtk_label_get_text (GTK_LABEL (tab->label)));
      g_key_file_set_boolean (state, group, "named", tab->is_named);
      g_key_file_set_boolean (state, group, "asked", tab->is_asked);
      g_key_file_set_string (state, group, "cards", cards);
    }
}

static void
restore_tab (GbWindow *self, GKeyFile *state, const char *group, gboolean keep_asked)
{
  g_autofree char *page = g_key_file_get_string (state, group, "page", NULL);
  g_autofree char *title = g_key_file_get_string (state, group, "title", NULL);
  g_autofree char *cards = g_key_file_get_string (state, group, "cards", NULL);
  gboolean is_asked = g_key_file_get_boolean (state, group, "asked", NULL);

  if (page != NULL)
    gb_window_show_page (self, page);
  else if (cards != NULL && strstr (cards, "[card 0]") != NULL && (keep_asked || !is_asked))
    {
      Tab *tab = get_tab (gb_window_add_analysis (self, title, cards));

      tab->is_named = g_key_file_get_boolean (state, group, "named", NULL);
      tab->is_asked = is_asked;
    }
}

void
gb_window_restore_tabs (GbWindow *self, GKeyFile *state, GPtrArray *asked)
{
  gboolean is_readable = g_key_file_get_integer (state, GROUP, "version", NULL) == STATE_VERSION;
  int saved_current = g_key_file_get_integer (state, GROUP, "current", NULL), current = 0, n_saved;

  self->is_changing_tabs = TRUE;
  for (int i = 0; is_readable && i < MAX_TABS; i++)
    {
      g_autofree char *group = g_strdup_printf ("tab %d", i);

      restore_tab (self, state, group, asked->len == 0);
      if (i == saved_current)
        current = MAX (gtk_notebook_get_n_pages (self->tabs) - 1, 0);
    }
  n_saved = gtk_notebook_get_n_pages (self->tabs);
  gtk_notebook_set_current_page (self->tabs, current);
  self->is_changing_tabs = FALSE;

  gb_window_open_views (self, asked);
  for (int i = n_saved; i < gtk_notebook_get_n_pages (self->tabs); i++)
    get_tab (gtk_notebook_get_nth_page (self->tabs, i))->is_asked = TRUE;
  if (gtk_notebook_get_n_pages (self->tabs) == 0)
    gb_analysis_tab_show_graph (gb_window_add_analysis (self, NULL, NULL),
                                gb_presets_choose_table (self->trace)->id, GB_LAYOUT_BOTH);
  on_page_shown (self);
  focus_page (get_current_page (self));
}

GtkWidget *
gb_window_build_tabs (GbWindow *self)
{
  GtkWidget *add = gb_widget_new_icon_button ("list-add-symbolic", _ ("New Tab"));

  self->tabs = g_object_new (GTK_TYPE_NOTEBOOK, "scrollable", TRUE, "show-border", FALSE, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self->tabs), "gb-tabs");
  gtk_actionable_set_action_name (GTK_ACTIONABLE (add), "win.new-tab");
  gtk_notebook_set_action_widget (self->tabs, add, GTK_PACK_END);
  g_signal_connect_data (self->tabs, "switch-page", G_CALLBACK (on_page_shown), self, NULL,
                         G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  return GTK_WIDGET (self->tabs);
}
