/* gb-chip-bar.c: a chip for each filter, and the way back from callers or callees. */
#include "ui/pane/gb-chip-bar.h"

#include "analysis/schema/gb-names.h"
#include "analysis/view/gb-profile-view.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-widgets.h"

#define MAX_CHIP_CHARS 64

struct _GbChipBar
{
  GtkBox parent_instance;

  GtkWidget *scroller;
  GtkWidget *chips;
  GtkWidget *choice;
  GtkWidget *flip_bar;
  GtkWidget *flip_label;
  GtkWidget *flip_swap;

  GbViewModel *model;
  GActionMap *actions;
  GStrv filters; /* that have chips */
};

G_DEFINE_FINAL_TYPE (GbChipBar, gb_chip_bar, GTK_TYPE_BOX)

static GtkWidget *
new_button (GtkWidget *child, const char *tip, const char *action, const char *query)
{
  return g_object_new (GTK_TYPE_BUTTON, "child", child, "has-frame", FALSE, "tooltip-text", tip,
                       "action-target", g_variant_new_bytestring (query), "action-name", action,
                       NULL);
}

static void
add_chip (GbChipBar *self, const char *query)
{
  g_autofree char *words = gb_view_model_describe_filter (self->model, query);
  g_autofree char *tip = gb_widget_dup_tip (query);
  GtkWidget *label = gb_widget_new_label (words, NULL);
  GtkWidget *remove = new_button (gtk_image_new_from_icon_name ("window-close-symbolic"),
                                  _ ("Remove Filter"), "pane.remove-filter", query);

  g_object_set (label, "max-width-chars", MAX_CHIP_CHARS, "width-chars", 4, NULL);
  gb_widget_set_name (remove, _ ("Remove Filter"));
  gtk_box_append (GTK_BOX (self->chips),
                  gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 0, "chip",
                                     new_button (label, tip, "pane.edit-filter", query), remove,
                                     NULL));
}

static void
update_chips (GbChipBar *self, const GbView *view)
{
  if (self->filters != NULL
      && g_strv_equal ((const char *const *) self->filters, (const char *const *) view->filters))
    return;
  g_strfreev (self->filters);
  self->filters = g_strdupv (view->filters);
  if (gb_widget_holds_focus (self->chips))
    gtk_widget_activate_action (self->chips, "pane.focus", NULL);
  gb_widget_clear_box (self->chips);
  for (guint i = 0; view->filters[i] != NULL; i++)
    add_chip (self, view->filters[i]);
  gtk_widget_set_visible (self->scroller, view->filters[0] != NULL);
}

static void
update_flip_bar (GbChipBar *self, const GbView *view)
{
  g_autofree char *name = gb_shorten_function (view->flip_name ?: "");
  gboolean callers = view->flip == GB_FLIP_CALLERS;
  g_autofree char *text = NULL;

  if (view->flip == GB_FLIP_NONE && gtk_widget_get_focus_child (self->flip_bar) != NULL)
    gtk_widget_activate_action (self->flip_bar, "pane.focus", NULL);
  gtk_widget_set_visible (self->flip_bar, view->flip != GB_FLIP_NONE || view->by_module);
  gtk_widget_set_visible (self->flip_swap, view->flip != GB_FLIP_NONE);

  if (view->flip == GB_FLIP_NONE)
    text = g_strdup (view->by_module ? _ ("Stacks by module") : "");
  else if (view->by_module)
    text = g_strdup_printf (
        callers ? _ ("Callers of %s, by module") : _ ("Callees of %s, by module"), name);
  else
    text = g_strdup_printf (callers ? _ ("Callers of %s") : _ ("Callees of %s"), name);
  gb_widget_set_text (self->flip_label, text);
  gtk_button_set_label (GTK_BUTTON (self->flip_swap),
                        callers ? _ ("Show Callees") : _ ("Show Callers"));
}

static void
update (GbChipBar *self)
{
  const GbView *view = gb_view_model_get_view (self->model);
  g_autofree char *choice =
      gb_view_describe_choice (view, gb_view_model_get_trace (self->model), &view->range);

  gb_widget_show_text (self->choice, choice);
  update_chips (self, view);
  update_flip_bar (self, view);
  gb_actions_enable (self->actions, "unflip", view->flip != GB_FLIP_NONE || view->by_module);
  gb_actions_enable (self->actions, "clear-filters", view->filters[0] != NULL);
}

/* Without a @query, all of them. */
static void
remove_filter (GbChipBar *self, GVariant *query)
{
  GbView *view = gb_view_model_dup_view (self->model);

  while (query == NULL && view->filters[0] != NULL)
    gb_view_remove_filter (view, 0);
  if (query != NULL)
    gb_view_drop_filter (view, g_variant_get_bytestring (query));
  gb_view_model_change (self->model, view);
}

static void
unflip (GbChipBar *self)
{
  GbView *view = gb_view_model_dup_view (self->model);

  gb_view_set_flip (view, GB_FLIP_NONE, NULL, FALSE);
  gb_view_model_change (self->model, view);
}

static void
swap_flip (GbChipBar *self)
{
  GbView *view = gb_view_model_dup_view (self->model);

  view->flip = view->flip == GB_FLIP_CALLERS ? GB_FLIP_CALLEES : GB_FLIP_CALLERS;
  gb_view_model_change (self->model, view);
}

void
gb_chip_bar_bind (GbChipBar *self, GbViewModel *model, GActionMap *actions)
{
  static const GbAction own[] = { GB_ACTION ("remove-filter", remove_filter, "ay"),
                                  GB_ACTION ("clear-filters", remove_filter),
                                  GB_ACTION ("unflip", unflip),
                                  { NULL } };

  self->model = model;
  self->actions = actions;
  gb_actions_add (actions, own, self);
  gb_observe (model, "notify::view", update, self);
  update (self);
}

static void
gb_chip_bar_finalize (GObject *object)
{
  g_strfreev (GB_CHIP_BAR (object)->filters);
  G_OBJECT_CLASS (gb_chip_bar_parent_class)->finalize (object);
}

static void
gb_chip_bar_class_init (GbChipBarClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_chip_bar_finalize;
  gb_template_use (klass, "pane/gb-chip-bar.ui");
  gb_template_bind (klass, GbChipBar, scroller);
  gb_template_bind (klass, GbChipBar, chips);
  gb_template_bind (klass, GbChipBar, choice);
  gb_template_bind (klass, GbChipBar, flip_bar);
  gb_template_bind (klass, GbChipBar, flip_label);
  gb_template_bind (klass, GbChipBar, flip_swap);
  gtk_widget_class_bind_template_callback (klass, swap_flip);
}

static void
gb_chip_bar_init (GbChipBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
