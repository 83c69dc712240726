/* gb-pane-bars.c: the title bar, and the strips that say how the view is narrowed. */
#include "ui/pane/gb-pane-private.h"

#define MAX_CHIP_CHARS 64

static GtkWidget *
new_strip (const char *css_class, int spacing)
{
  GtkWidget *strip = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, spacing);

  gtk_widget_add_css_class (strip, css_class);
  return strip;
}

static void
fill_preset_menu (GtkMenuButton *button, gpointer data)
{
  g_autoptr (GMenuModel) menu = gb_pane_dup_preset_menu (data);

  gtk_menu_button_set_menu_model (button, menu);
}

static GtkWidget *
new_menu_button (const char *tip)
{
  return g_object_new (GTK_TYPE_MENU_BUTTON, "has-frame", FALSE, "always-show-arrow", TRUE,
                       "tooltip-text", tip, "valign", GTK_ALIGN_CENTER, "focus-on-click", FALSE,
                       NULL);
}

static void
append_tools (GbPane *self, GtkBox *bar)
{
  static const struct
  {
    const char *icon, *name, *action;
    gboolean toggles;
  } tools[] = {
    { "edit-undo-symbolic", N_ ("Undo"), "pane.undo" },
    { "edit-redo-symbolic", N_ ("Redo"), "pane.redo" },
    { "edit-find-symbolic", N_ ("Find"), "pane.find" },
    { "filter", N_ ("Filter"), "pane.filter" },
    { NULL },
    { "both", N_ ("Graph and Table"), "pane.layout::both", TRUE },
    { "graph", N_ ("Graph Only"), "pane.layout::graph", TRUE },
    { "table", N_ ("Table Only"), "pane.layout::table", TRUE },
    { NULL },
    { "details", N_ ("Details"), "pane.details", TRUE },
  };
  g_autoptr (GMenuModel) menu = gb_pane_dup_main_menu ();
  GtkWidget *more =
      gb_icon_button_new (GTK_TYPE_MENU_BUTTON, "view-more-symbolic", _ ("More"), NULL);

  for (guint i = 0; i < G_N_ELEMENTS (tools); i++)
    gtk_box_append (
        bar, tools[i].icon == NULL
                 ? gtk_separator_new (GTK_ORIENTATION_VERTICAL)
                 : gb_icon_button_new (tools[i].toggles ? GTK_TYPE_TOGGLE_BUTTON : GTK_TYPE_BUTTON,
                                       tools[i].icon, _ (tools[i].name), tools[i].action));
  gtk_menu_button_set_menu_model (GTK_MENU_BUTTON (more), menu);
  gtk_box_append (bar, more);
  gtk_box_append (bar, gb_icon_button_new (GTK_TYPE_BUTTON, "window-close-symbolic",
                                           _ ("Close Graph"), "pane.close"));
}

GtkWidget *
gb_pane_build_title_bar (GbPane *self)
{
  GtkBox *bar = GTK_BOX (new_strip ("title-bar", 1));
  g_autoptr (GMenuModel) charts = gb_pane_dup_chart_menu ();

  self->title = gb_widget_new_label ("", "heading");
  self->preset_label = gb_widget_new_label ("", NULL);
  self->preset_button = new_menu_button (_ ("Presets (Ctrl+P)"));
  gtk_menu_button_set_child (GTK_MENU_BUTTON (self->preset_button), self->preset_label);
  gtk_menu_button_set_create_popup_func (GTK_MENU_BUTTON (self->preset_button), fill_preset_menu,
                                         self, NULL);
  self->spinner = g_object_new (GTK_TYPE_SPINNER, "hexpand", TRUE, "halign", GTK_ALIGN_START, NULL);
  gb_widget_set_name (self->spinner, _ ("Working"));

  self->leak_button = new_menu_button (_ ("What was allocated in a span and never given back"));
  gtk_menu_button_set_label (GTK_MENU_BUTTON (self->leak_button), _ ("Leaks"));
  gtk_menu_button_set_popover (GTK_MENU_BUTTON (self->leak_button), gb_pane_build_leak_form (self));
  self->chart_button = new_menu_button (_ ("Chart"));
  gtk_menu_button_set_menu_model (GTK_MENU_BUTTON (self->chart_button), charts);

  gtk_box_append (bar, self->title);
  gtk_box_append (bar, self->preset_button);
  gtk_box_append (bar, self->spinner);
  gtk_box_append (bar, self->leak_button);
  gtk_box_append (bar, self->chart_button);
  gtk_box_append (bar, gtk_separator_new (GTK_ORIENTATION_VERTICAL));
  append_tools (self, bar);
  return GTK_WIDGET (bar);
}

GtkWidget *
gb_pane_build_chip_bar (GbPane *self)
{
  self->chips = new_strip ("chips", 6);
  self->chip_bar =
      g_object_new (GTK_TYPE_SCROLLED_WINDOW, "vscrollbar-policy", GTK_POLICY_NEVER,
                    "hscrollbar-policy", GTK_POLICY_EXTERNAL, "child", self->chips, NULL);
  return self->chip_bar;
}

GtkWidget *
gb_pane_build_flip_bar (GbPane *self)
{
  GtkWidget *back =
      g_object_new (GTK_TYPE_BUTTON, "action-name", "pane.unflip", "focus-on-click", FALSE, NULL);
  GtkWidget *content = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 4);

  gtk_box_append (GTK_BOX (content), gb_pane_icon_new ("go-previous-symbolic"));
  gtk_box_append (GTK_BOX (content), gtk_label_new (_ ("Back to All Stacks")));
  gtk_button_set_child (GTK_BUTTON (back), content);
  gb_widget_set_name (back, _ ("Back to All Stacks"));

  self->flip_label = gb_widget_new_label ("", "heading");
  gtk_widget_set_hexpand (self->flip_label, TRUE);
  self->flip_swap = g_object_new (GTK_TYPE_BUTTON, "action-name", "pane.swap-flip", "has-frame",
                                  FALSE, "focus-on-click", FALSE, NULL);
  self->flip_bar = new_strip ("flip-bar", 10);
  gtk_box_append (GTK_BOX (self->flip_bar), back);
  gtk_box_append (GTK_BOX (self->flip_bar), self->flip_label);
  gtk_box_append (GTK_BOX (self->flip_bar), self->flip_swap);
  return self->flip_bar;
}

/* @edit, which may be NULL, and @remove are detailed actions. */
static void
add_chip (GbPane *self, const char *text, const char *tip, const char *edit, const char *remove,
          const char *remove_name)
{
  GtkWidget *chip = new_strip ("chip", 0);
  GtkWidget *label = gb_widget_new_label (text, NULL);
  g_autofree char *valid_tip = g_utf8_make_valid (tip, (gssize) strnlen (tip, 1000));

  gtk_label_set_max_width_chars (GTK_LABEL (label), MAX_CHIP_CHARS);
  gtk_label_set_width_chars (GTK_LABEL (label), 6);
  if (edit != NULL)
    {
      label = g_object_new (GTK_TYPE_BUTTON, "child", label, "has-frame", FALSE, NULL);
      gtk_actionable_set_detailed_action_name (GTK_ACTIONABLE (label), edit);
    }
  gtk_widget_set_tooltip_text (label, valid_tip);
  gtk_box_append (GTK_BOX (chip), label);
  gtk_box_append (GTK_BOX (chip), gb_icon_button_new (GTK_TYPE_BUTTON, "window-close-symbolic",
                                                      remove_name, remove));
  gtk_box_append (GTK_BOX (self->chips), chip);
}

static void
add_baseline_chip (GbPane *self)
{
  g_autofree char *name =
      g_filename_display_basename (self->baseline_path != NULL ? self->baseline_path : self->path);
  g_autofree char *from = gb_pane_format_time (self->baseline.trace, self->baseline.range.from);
  g_autofree char *to = gb_pane_format_time (self->baseline.trace, self->baseline.range.to);
  /* Of two ranges of one trace, the file's name alone says nothing. */
  gboolean whole = self->baseline.range.from == 0 && self->baseline.range.to == GB_TIME_END
                   && g_strcmp0 (self->baseline_path, self->path) != 0;
  g_autofree char *text = whole ? g_strdup_printf (_ ("Minus %s"), name)
                                : g_strdup_printf (_ ("Minus %s from %s to %s"), name, from, to);

  add_chip (self, text, _ ("Each number is this trace’s less the baseline’s"), NULL,
            "pane.stop-comparing", _ ("Stop Comparing"));
}

static void
update_chips (GbPane *self)
{
  GStrv filters = self->view->filters;

  if (gtk_widget_get_focus_child (self->chips) != NULL)
    gtk_widget_grab_focus (GTK_WIDGET (self));
  gb_widget_clear_box (self->chips);

  if (self->baseline.trace != NULL)
    add_baseline_chip (self);
  for (guint i = 0; filters[i] != NULL; i++)
    {
      const char *name = g_hash_table_lookup (self->filter_names, filters[i]);
      g_autofree char *edit = g_strdup_printf ("pane.edit-filter(%u)", i);
      g_autofree char *remove = g_strdup_printf ("pane.remove-filter(%u)", i);

      add_chip (self, name != NULL ? name : filters[i], filters[i], edit, remove,
                _ ("Remove Filter"));
    }
  gtk_widget_set_visible (self->chip_bar, gtk_widget_get_first_child (self->chips) != NULL);
}

static void
update_flip_bar (GbPane *self)
{
  const GbView *view = self->view;
  gboolean callers = view->flip == GB_FLIP_CALLERS;
  g_autofree char *text = NULL;

  if (view->flip == GB_FLIP_NONE && gtk_widget_get_focus_child (self->flip_bar) != NULL)
    gtk_widget_grab_focus (GTK_WIDGET (self));
  gtk_widget_set_visible (self->flip_bar, view->flip != GB_FLIP_NONE || view->by_module);
  gtk_widget_set_visible (self->flip_swap, view->flip != GB_FLIP_NONE);

  if (view->flip == GB_FLIP_NONE)
    text = g_strdup (view->by_module ? _ ("Stacks by module") : "");
  else if (view->by_module)
    text = g_strdup_printf (
        callers ? _ ("Callers of %s, by module") : _ ("Callees of %s, by module"), view->flip_name);
  else
    text = g_strdup_printf (callers ? _ ("Callers of %s") : _ ("Callees of %s"), view->flip_name);
  gb_widget_set_text (self->flip_label, text);
  gtk_button_set_label (GTK_BUTTON (self->flip_swap),
                        callers ? _ ("Show Callees") : _ ("Show Callers"));
}

void
gb_pane_update_bars (GbPane *self)
{
  static const char *const charts[] = { N_ ("Lines"), N_ ("Stacked"), N_ ("Bars"), N_ ("Flame") };
  const GbTable *table = self->view->table;
  g_autofree char *preset = gb_pane_describe_preset (self);

  gtk_label_set_text (GTK_LABEL (self->title), _ (table->title));
  gtk_widget_set_tooltip_text (self->title, table->help != NULL ? _ (table->help) : NULL);
  gb_widget_set_name (GTK_WIDGET (self), _ (table->title));
  gb_widget_set_text (self->preset_label, preset);
  gtk_menu_button_set_label (GTK_MENU_BUTTON (self->chart_button), _ (charts[self->view->chart]));
  gtk_widget_set_visible (self->chart_button, self->layout != GB_LAYOUT_TABLE);
  gtk_widget_set_visible (self->leak_button, gb_pane_can_ask_leaks (self));
  update_chips (self);
  update_flip_bar (self);
}
