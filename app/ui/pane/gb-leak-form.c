/* gb-leak-form.c: four times, each typed or picked from the marks. */
#include "ui/pane/gb-leak-form.h"

#include "base/gb-units.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-widgets.h"

#define MAX_MARKS_OFFERED 100

struct _GbLeakForm
{
  GtkPopover parent_instance;

  GtkWidget *from;
  GtkWidget *to;
  GtkWidget *alive_at;
  GtkWidget *live_at;
  GtkWidget *mistake;
  GbViewModel *model;
};

G_DEFINE_FINAL_TYPE (GbLeakForm, gb_leak_form, GTK_TYPE_POPOVER)

static gboolean
refuse (GbLeakForm *self, GtkWidget *field, const char *reason)
{
  gb_widget_show_text (self->mistake, reason);
  gtk_widget_grab_focus (field);
  return FALSE;
}

static void
clear_refusal (GbLeakForm *self)
{
  gb_widget_show_text (self->mistake, NULL);
}

/* An empty field leaves @time as it is. */
static gboolean
read_field (GbLeakForm *self, GtkWidget *field, gint64 *time)
{
  const char *text = gtk_editable_get_text (GTK_EDITABLE (field));
  g_autoptr (GError) error = NULL;

  return text[0] == '\0'
         || gb_instant_parse (time, gb_view_model_get_trace (self->model), text, &error)
         || refuse (self, field, error->message);
}

static void
close_form (GbLeakForm *self)
{
  gtk_popover_popdown (GTK_POPOVER (self));
  gtk_widget_activate_action (GTK_WIDGET (self), "pane.focus", NULL);
}

static void
on_show_survivors (GbLeakForm *self)
{
  gint64 from = 0;
  gint64 to = GB_TIME_END;
  gint64 alive_at = GB_TIME_END;

  if (!read_field (self, self->from, &from) || !read_field (self, self->to, &to)
      || !read_field (self, self->alive_at, &alive_at))
    return;
  if (to <= from)
    refuse (self, self->to, _ ("The span must end after it starts"));
  else if (alive_at < to)
    refuse (self, self->alive_at, _ ("This cannot be before the end of the span"));
  else
    {
      close_form (self);
      gb_view_model_show_survivors (self->model, from, to, alive_at);
    }
}

static void
on_show_live (GbLeakForm *self)
{
  gint64 time = GB_TIME_END;

  if (!read_field (self, self->live_at, &time))
    return;
  close_form (self);
  gb_view_model_show_live (self->model, time);
}

static void
on_show_peak (GbLeakForm *self)
{
  close_form (self);
  gb_view_model_show_peak (self->model);
}

static void
fill_field (GbLeakForm *self, GtkWidget *field, gint64 time)
{
  g_autofree char *text =
      time == 0 || time == GB_TIME_END
          ? g_strdup ("")
          : gb_format_time (time, gb_trace_get_time_scale (gb_view_model_get_trace (self->model)));

  gtk_editable_set_text (GTK_EDITABLE (field), text);
}

/* What was typed last time stays, unless the graph has something to offer. */
static void
on_shown (GbLeakForm *self)
{
  const GbRange *selection = gb_tab_model_get_selection (gb_view_model_get_tab (self->model));
  GbRange span = selection != NULL ? *selection : gb_view_model_get_view (self->model)->range;

  if (span.from == span.to)
    fill_field (self, self->live_at, span.from);
  else if (!gb_range_equal (span, GB_RANGE_WHOLE))
    {
      fill_field (self, self->from, span.from);
      fill_field (self, self->to, span.to);
    }
  clear_refusal (self);
}

static void
on_mark_chosen (GtkEditable *entry, GVariant *name)
{
  gtk_editable_set_text (entry, g_variant_get_string (name, NULL));
}

static void
offer_marks (GtkWidget *entry, GMenu *marks)
{
  static const GbAction choose[] = { GB_ACTION ("choose", on_mark_chosen, "s"), { NULL } };
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  GtkWidget *button = g_object_new (GTK_TYPE_MENU_BUTTON, "menu-model", marks, "tooltip-text",
                                    _ ("Choose a mark"), NULL);

  gb_actions_add (actions, choose, entry);
  gtk_widget_insert_action_group (button, "mark", G_ACTION_GROUP (actions));
  gtk_box_append (GTK_BOX (gtk_widget_get_parent (entry)), button);
}

static void
gb_leak_form_class_init (GbLeakFormClass *klass)
{
  gb_template_use (klass, "pane/gb-leak-form.ui");
  gb_template_bind (klass, GbLeakForm, from);
  gb_template_bind (klass, GbLeakForm, to);
  gb_template_bind (klass, GbLeakForm, alive_at);
  gb_template_bind (klass, GbLeakForm, live_at);
  gb_template_bind (klass, GbLeakForm, mistake);
  gtk_widget_class_bind_template_callback (klass, on_shown);
  gtk_widget_class_bind_template_callback (klass, clear_refusal);
  gtk_widget_class_bind_template_callback (klass, on_show_survivors);
  gtk_widget_class_bind_template_callback (klass, on_show_live);
  gtk_widget_class_bind_template_callback (klass, on_show_peak);
}

static void
gb_leak_form_init (GbLeakForm *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
gb_leak_form_new (GbViewModel *model)
{
  const GbCatalog *catalog = gb_trace_get_catalog (gb_view_model_get_trace (model));
  GbLeakForm *self = g_object_new (GB_TYPE_LEAK_FORM, NULL);
  GtkWidget *entries[] = { self->from, self->to, self->alive_at, self->live_at };
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GMenu) marks = g_menu_new ();

  self->model = model;
  for (guint i = 1; i < catalog->marks->len && g_hash_table_size (seen) < MAX_MARKS_OFFERED; i++)
    {
      guint32 name = gb_catalog_mark (catalog, i)->name;

      if (name != 0 && g_hash_table_add (seen, GUINT_TO_POINTER (name)))
        gb_widget_append_item (marks, gb_catalog_string (catalog, name), "mark.choose",
                               gb_catalog_string (catalog, name));
    }
  for (guint i = 0; i < G_N_ELEMENTS (entries) && g_hash_table_size (seen) > 0; i++)
    offer_marks (entries[i], marks);
  return GTK_WIDGET (self);
}
