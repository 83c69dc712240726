/* gb-title-bar.c: choosing a preset or a chart, and going back. */
#include "ui/pane/gb-title-bar.h"

#include "analysis/view/gb-profile-view.h"
#include "document/options/gb-presets.h"
#include "ui/pane/gb-leak-form.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-widgets.h"

struct _GbTitleBar
{
  GtkBox parent_instance;

  GtkWidget *title;
  GtkMenuButton *preset_button;
  GtkWidget *preset_label;
  GtkMenuButton *leak_button;
  GtkMenuButton *chart_button;
  GtkMenuButton *more_button;
  GtkWidget *tools;
  GMenuModel *chart_menu;
  GMenuModel *more_menu;
  GMenuModel *preset_commands;

  GbViewModel *model;
  GActionMap *actions;
  GPtrArray *presets;
};

G_DEFINE_FINAL_TYPE (GbTitleBar, gb_title_bar, GTK_TYPE_BOX)

static const char *const charts[][2] = { { "lines", N_ ("Lines") },
                                         { "stacked", N_ ("Stacked") },
                                         { "bars", N_ ("Bars") },
                                         { "flame", N_ ("Flame") } };

#define get_view(self) gb_view_model_get_view ((self)->model)

static void
load_presets (GbTitleBar *self)
{
  g_autoptr (GPtrArray) warnings = g_ptr_array_new_with_free_func (g_free);

  g_clear_pointer (&self->presets, g_ptr_array_unref);
  self->presets = gb_presets_list (gb_view_model_get_home (self->model), warnings);
  for (guint i = 0; i < warnings->len; i++)
    gb_session_say (gb_view_model_get_session (self->model), "%s", (char *) warnings->pdata[i]);
}

static const GbView *
find_preset (GbTitleBar *self, const char *name)
{
  for (guint i = 0; name != NULL && i < self->presets->len; i++)
    if (g_strcmp0 (((GbView *) self->presets->pdata[i])->name, name) == 0)
      return self->presets->pdata[i];
  return NULL;
}

static gboolean
holds (GStrv list, const char *text)
{
  return g_strv_contains ((const char *const *) list, text);
}

static void
apply_preset (GbTitleBar *self, GVariant *name)
{
  const GbView *old = find_preset (self, get_view (self)->name);
  const GbView *preset = find_preset (self, g_variant_get_string (name, NULL));
  GbView *view;

  if (preset == NULL)
    return;
  view = gb_view_copy (preset);
  gb_view_fit (view, gb_view_model_get_trace (self->model));
  view->range = get_view (self)->range;

  /* The user's own filters say what is being looked into, whatever the columns. */
  for (GStrv filter = get_view (self)->filters; view->table == get_view (self)->table && *filter;
       filter++)
    if ((old == NULL || !holds (old->filters, *filter)) && !holds (view->filters, *filter))
      gb_view_add_filter (view, *filter);
  gb_view_model_change (self->model, view);
}

/* The names of built-in presets are translated for show only. */
static const char *
get_title (const GbView *preset, gboolean is_users)
{
  return is_users ? preset->name : g_dpgettext2 (NULL, "preset", preset->name);
}

static char *
describe_preset (GbTitleBar *self)
{
  const GbView *view = get_view (self);
  const GbView *found = find_preset (self, view->name);
  g_autoptr (GbView) preset = found != NULL ? gb_view_copy (found) : NULL;
  const char *title;

  if (preset == NULL)
    return g_strdup (view->name ?: _ ("Custom"));
  title = get_title (preset, gb_presets_is_users (preset));
  gb_view_fit (preset, gb_view_model_get_trace (self->model));
  if (g_strv_equal ((const char *const *) view->group, (const char *const *) preset->group)
      && g_strv_equal ((const char *const *) view->columns, (const char *const *) preset->columns))
    return g_strdup (title);
  return g_strdup_printf (_ ("%s (changed)"), title);
}

static void
delete_preset (GbTitleBar *self)
{
  g_autoptr (GError) error = NULL;
  GbView *view;

  if (!gb_presets_delete (get_view (self), &error))
    {
      gb_session_say (gb_view_model_get_session (self->model), "%s", error->message);
      return;
    }
  gb_session_say (gb_view_model_get_session (self->model), _ ("Deleted the preset “%s”"),
                  get_view (self)->name);
  load_presets (self);
  view = gb_view_copy (get_view (self));
  g_clear_pointer (&view->name, g_free);
  gb_view_model_change (self->model, view);
}

static void
update (GbTitleBar *self)
{
  const GbView *view = get_view (self), *preset;
  /* Events are counted into bars, whichever of the two timelines is chosen. */
  gboolean has_bins = view->table->shape == GB_SHAPE_EVENTS && view->chart < GB_CHART_BARS;
  g_autofree char *name = NULL;

  if (self->presets == NULL || (view->name != NULL && find_preset (self, view->name) == NULL))
    load_presets (self);
  preset = find_preset (self, view->name);
  name = describe_preset (self);
  gb_widget_set_text (self->title,
                      gb_session_get_title (gb_view_model_get_session (self->model), view->table));
  gtk_widget_set_tooltip_text (self->title,
                               view->table->help != NULL ? _ (view->table->help) : NULL);
  gb_widget_set_text (self->preset_label, name);
  gb_widget_set_menu_label (self->chart_button,
                            has_bins ? _ ("Over Time") : _ (charts[view->chart][1]));
  gtk_widget_set_visible (GTK_WIDGET (self->chart_button),
                          !g_str_equal (gb_view_model_get_layout (self->model), "table"));
  gtk_widget_set_visible (GTK_WIDGET (self->leak_button),
                          gb_view_model_can_ask_leaks (self->model));

  gb_actions_enable (self->actions, "undo", gb_view_model_can_travel (self->model, FALSE));
  gb_actions_enable (self->actions, "redo", gb_view_model_can_travel (self->model, TRUE));
  gb_actions_enable (self->actions, "delete-preset",
                     preset != NULL && gb_presets_is_users (preset));
  gb_actions_enable (self->actions, "leaks", gb_view_model_can_ask_leaks (self->model));
  gb_actions_enable (self->actions, "level-chart",
                     view->table->shape != GB_SHAPE_EVENTS
                         && !gb_trace_is_one_profile (gb_view_model_get_trace (self->model)));
  gb_actions_enable (self->actions, "event-chart", view->table->shape == GB_SHAPE_EVENTS);
  gb_actions_set_state (self->actions, "level-chart", charts[view->chart][0]);
  gb_actions_set_state (self->actions, "event-chart",
                        charts[has_bins ? GB_CHART_LINES : view->chart][0]);
  gb_actions_set_state (self->actions, "chart", charts[view->chart][0]);
  gb_actions_set_state (self->actions, "names", view->full_names ? "full" : "short");
  gb_actions_set_state (self->actions, "preset", view->name ?: "");
}

static void
fill_preset_menu (GtkMenuButton *button, gpointer data)
{
  g_autoptr (GMenu) menu = g_menu_new (), built_in = g_menu_new (), own = g_menu_new ();
  GbTitleBar *self = data;

  g_menu_append_section (menu, NULL, G_MENU_MODEL (built_in));
  g_menu_append_section (menu, NULL, G_MENU_MODEL (own));
  g_menu_append_section (menu, NULL, self->preset_commands);

  /* Another pane may have saved one. */
  load_presets (self);
  update (self);
  for (guint i = 0; i < self->presets->len; i++)
    {
      const GbView *preset = self->presets->pdata[i];
      gboolean is_users = gb_presets_is_users (preset);
      g_autofree char *label =
          gb_widget_dup_mnemonic (G_MENU_MODEL (menu), get_title (preset, is_users));
      g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

      g_menu_item_set_action_and_target (item, "pane.preset", "s", preset->name);
      if (gb_view_suits (preset, gb_view_model_get_trace (self->model)))
        g_menu_append_item (is_users ? own : built_in, item);
    }
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

/* Popovers are slow to make, so each waits until it is wanted. */
static void
make_popover (GtkMenuButton *button, gpointer data)
{
  GbTitleBar *self = data;

  if (gtk_menu_button_get_popover (button) != NULL)
    return;
  if (button == self->leak_button)
    gtk_menu_button_set_popover (button, gb_leak_form_new (self->model));
  else
    gtk_menu_button_set_menu_model (button, button == self->chart_button ? self->chart_menu
                                                                         : self->more_menu);
}

static void
choose_chart (GbTitleBar *self, GVariant *name)
{
  GbView *view = gb_view_model_dup_view (self->model);

  for (guint i = 0; i < G_N_ELEMENTS (charts); i++)
    if (g_str_equal (charts[i][0], g_variant_get_string (name, NULL)))
      view->chart = i;
  g_object_set (self->model, "neighbours", FALSE, NULL);
  gb_view_model_change (self->model, view);
}

static void
choose_names (GbTitleBar *self, GVariant *name)
{
  GbView *view = gb_view_model_dup_view (self->model);

  view->full_names = g_str_equal (g_variant_get_string (name, NULL), "full");
  gb_view_model_change (self->model, view);
}

static void
undo (GbTitleBar *self)
{
  gb_view_model_travel (self->model, FALSE);
}

static void
redo (GbTitleBar *self)
{
  gb_view_model_travel (self->model, TRUE);
}

static void
open_presets (GbTitleBar *self)
{
  gtk_menu_button_popup (self->preset_button);
}

static void
open_leaks (GbTitleBar *self)
{
  gtk_menu_button_popup (self->leak_button);
}

void
gb_title_bar_bind (GbTitleBar *self, GbViewModel *model, GActionMap *actions)
{
  static const GbAction own[] = {
    GB_ACTION ("undo", undo),
    GB_ACTION ("redo", redo),
    GB_ACTION ("presets", open_presets),
    GB_ACTION ("preset", apply_preset, "s", TRUE),
    GB_ACTION ("delete-preset", delete_preset),
    GB_ACTION ("leaks", open_leaks),
    GB_ACTION ("chart", choose_chart, "s", TRUE),
    GB_ACTION ("level-chart", choose_chart, "s", TRUE),
    GB_ACTION ("event-chart", choose_chart, "s", TRUE),
    GB_ACTION ("names", choose_names, "s", TRUE),
    { NULL },
  };

  self->model = model;
  self->actions = actions;
  gb_actions_add (actions, own, self);
  gb_observe (model, "notify", update, self);
  update (self);
}

GMenuModel *
gb_title_bar_get_chart_menu (GbTitleBar *self)
{
  return self->chart_menu;
}

void
gb_title_bar_set_narrow (GbTitleBar *self, gboolean is_narrow)
{
  gtk_widget_set_visible (self->title, !is_narrow);
  gtk_widget_set_visible (self->tools, !is_narrow);
}

static void
gb_title_bar_finalize (GObject *object)
{
  g_clear_pointer (&GB_TITLE_BAR (object)->presets, g_ptr_array_unref);
  G_OBJECT_CLASS (gb_title_bar_parent_class)->finalize (object);
}

static void
gb_title_bar_class_init (GbTitleBarClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_title_bar_finalize;
  gb_template_use (klass, "pane/gb-title-bar.ui");
  gb_template_bind (klass, GbTitleBar, title);
  gb_template_bind (klass, GbTitleBar, preset_button);
  gb_template_bind (klass, GbTitleBar, preset_label);
  gb_template_bind (klass, GbTitleBar, leak_button);
  gb_template_bind (klass, GbTitleBar, chart_button);
  gb_template_bind (klass, GbTitleBar, more_button);
  gb_template_bind (klass, GbTitleBar, tools);
  gb_template_bind (klass, GbTitleBar, chart_menu);
  gb_template_bind (klass, GbTitleBar, more_menu);
  gb_template_bind (klass, GbTitleBar, preset_commands);
}

static void
gb_title_bar_init (GbTitleBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_menu_button_set_create_popup_func (self->preset_button, fill_preset_menu, self, NULL);
  gtk_menu_button_set_create_popup_func (self->leak_button, make_popover, self, NULL);
  gtk_menu_button_set_create_popup_func (self->chart_button, make_popover, self, NULL);
  gtk_menu_button_set_create_popup_func (self->more_button, make_popover, self, NULL);
}
