/* gb-pane-prompts.c: the bars that take typed text: one prompt, used for filters too, and Find. */
#include "analysis/view/gb-expr.h"
#include "base/gb-units.h"
#include "ui/pane/gb-pane-private.h"

static const char *
get_text (GtkWidget *entry)
{
  return gtk_editable_get_text (GTK_EDITABLE (entry));
}

static void
close_prompt (GbPane *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self));
  gtk_widget_set_visible (self->prompt_bar, FALSE);
}

static void
clear_mistake (GbPane *self)
{
  gtk_widget_remove_css_class (self->prompt_entry, "error");
  gtk_entry_set_attributes (GTK_ENTRY (self->prompt_entry), NULL);
}

static void
mark_mistake (GbPane *self, guint position)
{
  const char *text = get_text (self->prompt_entry);
  guint length = g_utf8_strlen (text, -1);
  const char *at = g_utf8_offset_to_pointer (text, MIN (position, length - (length > 0)));
  PangoAttribute *marks[] = { pango_attr_background_new (0xE000, 0x1B00, 0x2400),
                              pango_attr_foreground_new (0xFFFF, 0xFFFF, 0xFFFF) };
  PangoAttrList *attributes = pango_attr_list_new ();

  for (guint i = 0; i < G_N_ELEMENTS (marks); i++)
    {
      marks[i]->start_index = at - text;
      marks[i]->end_index = at - text + MAX (strcspn (at, " "), 1);
      pango_attr_list_insert (attributes, marks[i]);
    }
  gtk_entry_set_attributes (GTK_ENTRY (self->prompt_entry), attributes);
  pango_attr_list_unref (attributes);
  gtk_editable_set_position (GTK_EDITABLE (self->prompt_entry), (int) position);
}

static void
accept_prompt (GbPane *self)
{
  g_autoptr (GError) error = NULL;
  guint position = G_MAXUINT;

  if (self->prompt_func (self, get_text (self->prompt_entry), &position, &error))
    {
      close_prompt (self);
      return;
    }
  gb_widget_set_text (self->prompt_hint, error->message);
  gtk_widget_add_css_class (self->prompt_hint, "mistake");
  gtk_widget_add_css_class (self->prompt_entry, "error");
  gtk_entry_grab_focus_without_selecting (GTK_ENTRY (self->prompt_entry));
  if (position != G_MAXUINT)
    mark_mistake (self, position);
}

static gboolean
on_prompt_escape (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  close_prompt (data);
  return TRUE;
}

static void
add_key (GtkWidget *widget, const char *accelerator, GtkShortcutFunc func, GbPane *self)
{
  GtkEventController *keys = gtk_shortcut_controller_new ();

  gtk_shortcut_controller_add_shortcut (
      GTK_SHORTCUT_CONTROLLER (keys),
      gtk_shortcut_new (gtk_shortcut_trigger_parse_string (accelerator),
                        gtk_callback_action_new (func, self, NULL)));
  gtk_event_controller_set_propagation_phase (keys, GTK_PHASE_CAPTURE);
  gtk_widget_add_controller (widget, keys);
}

static GtkWidget *
new_close_button (GbPane *self, const char *name, GCallback close)
{
  GtkWidget *button = gb_icon_button_new (GTK_TYPE_BUTTON, "window-close-symbolic", name, NULL);

  g_signal_connect_swapped (button, "clicked", close, self);
  return button;
}

GtkWidget *
gb_pane_build_prompt_bar (GbPane *self)
{
  GtkGrid *bar =
      g_object_new (GTK_TYPE_GRID, "column-spacing", 8, "row-spacing", 4, "visible", FALSE, NULL);
  GtkWidget *apply = gtk_button_new_with_label (_ ("Apply"));

  self->prompt_bar = GTK_WIDGET (bar);
  self->prompt_label = gtk_label_new (NULL);
  self->prompt_entry = g_object_new (GTK_TYPE_ENTRY, "hexpand", TRUE, NULL);
  self->prompt_hint = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                                    PANGO_WRAP_WORD_CHAR, NULL);
  gtk_widget_add_css_class (self->prompt_bar, "prompt-bar");
  gtk_widget_add_css_class (self->prompt_hint, "hint");
  gtk_widget_add_css_class (apply, "suggested-action");

  g_signal_connect_swapped (apply, "clicked", G_CALLBACK (accept_prompt), self);
  g_signal_connect_swapped (self->prompt_entry, "activate", G_CALLBACK (accept_prompt), self);
  g_signal_connect_swapped (self->prompt_entry, "changed", G_CALLBACK (clear_mistake), self);
  add_key (self->prompt_bar, "Escape", on_prompt_escape, self);

  gtk_grid_attach (bar, self->prompt_label, 0, 0, 1, 1);
  gtk_grid_attach (bar, self->prompt_entry, 1, 0, 1, 1);
  gtk_grid_attach (bar, apply, 2, 0, 1, 1);
  gtk_grid_attach (bar, new_close_button (self, _ ("Cancel"), G_CALLBACK (close_prompt)), 3, 0, 1,
                   1);
  gtk_grid_attach (bar, self->prompt_hint, 1, 1, 3, 1);
  return self->prompt_bar;
}

void
gb_pane_prompt (GbPane *self, const char *label, const char *text, const char *hint,
                GbPromptFunc func)
{
  g_autofree char *valid = g_utf8_make_valid (text != NULL ? text : "", -1);

  self->prompt_func = func;
  gtk_label_set_text (GTK_LABEL (self->prompt_label), label);
  gb_widget_set_name (self->prompt_entry, label);
  gtk_editable_set_text (GTK_EDITABLE (self->prompt_entry), valid);
  gtk_label_set_text (GTK_LABEL (self->prompt_hint), hint);
  gtk_widget_remove_css_class (self->prompt_hint, "mistake");
  clear_mistake (self);
  gtk_widget_set_visible (self->prompt_bar, TRUE);
  gtk_widget_grab_focus (self->prompt_entry);
}

static gboolean
accept_filter (GbPane *self, const char *text, guint *position, GError **error)
{
  gboolean empty = text[strspn (text, " ")] == '\0';
  GbView *view;

  if (!empty && !gb_expr_check (self->view->table, text, position, error))
    return FALSE;
  view = gb_view_copy (self->view);
  gb_pane_drop_filter (view, self->edited_filter);
  if (!empty)
    gb_view_add_filter (view, text);
  gb_pane_change (self, view);
  return TRUE;
}

void
gb_pane_drop_filter (GbView *view, const char *query)
{
  for (guint i = g_strv_length (view->filters); i-- > 0;)
    if (g_strcmp0 (view->filters[i], query) == 0)
      gb_view_remove_filter (view, i);
}

void
gb_pane_prompt_filter (GbPane *self, const char *query)
{
  g_free (self->edited_filter);
  self->edited_filter = g_strdup (query);
  gb_pane_prompt (self, _ ("Filter"), query,
                  _ ("A word from a stack, or a query such as "
                     "[size]:>=4KB AND NOT [stack]:~=Cache"),
                  accept_filter);
}

static gboolean
accept_budget (GbPane *self, const char *text, guint *position, GError **error)
{
  gint64 budget = 0;
  GbView *view;

  if (text[0] != '\0' && (!gb_parse_size (text, &budget) || budget < 0))
    return gb_fail (error, GB_ERROR_USAGE, _ ("“%s” is not a size such as 512MB"), text);
  view = gb_view_copy (self->view);
  view->budget = budget;
  gb_pane_change (self, view);
  return TRUE;
}

void
gb_pane_prompt_budget (GbPane *self)
{
  g_autofree char *now = self->view->budget > 0 ? gb_format_size (self->view->budget, NULL) : NULL;

  gb_pane_prompt (self, _ ("Budget"), now,
                  _ ("Draws a line at a size such as 5GB. Leave it empty for no line."),
                  accept_budget);
}

void
gb_pane_update_find_status (GbPane *self)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);

  if (sight != NULL && sight->missed)
    gtk_label_set_text (GTK_LABEL (self->find_status), _ ("Not found"));
}

void
gb_pane_find (GbPane *self, int direction)
{
  const char *text = get_text (self->find_entry);

  if (text[0] == '\0' && direction != 0)
    {
      gb_pane_start_find (self);
      return;
    }
  gtk_label_set_text (GTK_LABEL (self->find_status), "");
  gb_grid_set_found (self->grid, text);
  if (text[0] == '\0')
    return;
  gb_pane_show_table (self);
  gtk_widget_set_visible (self->find_bar, TRUE);
  gb_row_loader_step (
      self->feed,
      &(GbRowStep){ .kind = GB_ROWS_FIND, .text = (char *) text, .distance = direction });
}

static void
on_search_changed (GbPane *self)
{
  /* The signal is delayed, and may come after the bar was closed. */
  if (gtk_widget_get_visible (self->find_bar))
    gb_pane_find (self, 0);
}

static void
find_next (GbPane *self)
{
  gb_pane_find (self, 1);
}

static gboolean
on_find_previous (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  gb_pane_find (data, -1);
  return TRUE;
}

static void
close_find (GbPane *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self));
  gtk_widget_set_visible (self->find_bar, FALSE);
  gb_grid_set_found (self->grid, NULL);
}

GtkWidget *
gb_pane_build_find_bar (GbPane *self)
{
  GtkBox *bar = g_object_new (GTK_TYPE_BOX, "spacing", 4, "visible", FALSE, NULL);

  self->find_bar = GTK_WIDGET (bar);
  self->find_entry = g_object_new (GTK_TYPE_SEARCH_ENTRY, "width-chars", 30, "placeholder-text",
                                   _ ("Find, also in closed rows"), NULL);
  self->find_status = gb_widget_new_label ("", "mistake");
  gtk_widget_set_hexpand (self->find_status, TRUE);
  gtk_widget_add_css_class (self->find_bar, "find-bar");
  gb_widget_set_name (self->find_entry, _ ("Find"));
  g_object_connect (self->find_entry, "swapped-signal::search-changed", on_search_changed, self,
                    "swapped-signal::activate", find_next, self, "swapped-signal::stop-search",
                    close_find, self, NULL);
  add_key (self->find_entry, "<Shift>Return", on_find_previous, self);

  gtk_box_append (bar, self->find_entry);
  gtk_box_append (bar, gb_icon_button_new (GTK_TYPE_BUTTON, "go-up-symbolic", _ ("Find Previous"),
                                           "pane.find-previous"));
  gtk_box_append (bar, gb_icon_button_new (GTK_TYPE_BUTTON, "go-down-symbolic", _ ("Find Next"),
                                           "pane.find-next"));
  gtk_box_append (bar, self->find_status);
  gtk_box_append (bar, new_close_button (self, _ ("Close Find"), G_CALLBACK (close_find)));
  return self->find_bar;
}

void
gb_pane_start_find (GbPane *self)
{
  gboolean in_graph = self->layout == GB_LAYOUT_GRAPH
                      || gtk_widget_get_focus_child (self->split) == GTK_WIDGET (self->graph);

  if (in_graph && gb_graph_start_search (self->graph))
    return;
  gb_pane_show_table (self);
  gtk_widget_set_visible (self->find_bar, TRUE);
  gtk_widget_grab_focus (self->find_entry);
  gtk_editable_select_region (GTK_EDITABLE (self->find_entry), 0, -1);
}
