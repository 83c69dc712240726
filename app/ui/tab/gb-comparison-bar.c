/* gb-comparison-bar.c: a tab's baseline. */
#include "ui/tab/gb-comparison-bar.h"

#include "ui/model/gb-filter-words.h"
#include "ui/widgets/gb-meter.h"
#include "ui/widgets/gb-widgets.h"

struct _GbComparisonBar
{
  GtkBox parent_instance;

  GtkWidget *label;
  GbMeter *meter;
  GtkWidget *controls;
  GtkEditable *entry;
  GtkWidget *mistake;
  GbTabModel *tab;
};

G_DEFINE_FINAL_TYPE (GbComparisonBar, gb_comparison_bar, GTK_TYPE_BOX)

static void
update (GbComparisonBar *self)
{
  const GbBaseline *baseline = gb_tab_model_get_baseline (self->tab);
  g_autofree char *name = NULL, *from = NULL, *to = NULL, *text = NULL, *range = NULL;

  gtk_widget_set_visible (GTK_WIDGET (self), gb_tab_model_is_comparing (self->tab));
  gtk_widget_set_visible (self->controls, baseline != NULL);
  gb_widget_set_text (self->label, NULL);
  if (baseline == NULL)
    return;
  name = g_filename_display_basename (gb_tab_model_get_baseline_path (self->tab));
  from = gb_format_moment (baseline->trace, baseline->range.from);
  to = gb_format_moment (baseline->trace, baseline->range.to);
  /* Of two ranges of one trace, the file's name alone says nothing. */
  if (gb_range_equal (baseline->range, GB_RANGE_WHOLE)
      && baseline->trace != gb_tab_model_get_trace (self->tab))
    text = g_strdup_printf (_ ("Compared with %s"), name);
  else
    text = g_strdup_printf (_ ("Compared with %s from %s to %s"), name, from, to);
  gb_widget_set_text (self->label, text);
  gb_widget_show_text (self->mistake, NULL);
  range = gb_format_range_to_edit (baseline->trace, baseline->range);
  if (!gb_widget_holds_focus (GTK_WIDGET (self->entry)))
    gtk_editable_set_text (self->entry, range);
}

static void
on_range_entered (GbComparisonBar *self)
{
  const char *text = gtk_editable_get_text (self->entry);
  g_autoptr (GError) error = NULL;
  GbRange range = GB_RANGE_WHOLE;

  if (*text == '\0'
      || gb_range_parse (&range, gb_tab_model_get_baseline (self->tab)->trace, text, &error))
    gb_tab_model_set_baseline_range (self->tab, range);
  else
    gb_widget_show_text (self->mistake, error->message);
}

static void
stop (GbComparisonBar *self)
{
  gb_tab_model_stop_comparing (self->tab);
}

void
gb_comparison_bar_bind (GbComparisonBar *self, GbTabModel *tab)
{
  self->tab = tab;
  g_object_bind_property (tab, "baseline-progress", self->meter, "progress", G_BINDING_DEFAULT);
  gb_observe (tab, "notify::baseline", update, self);
}

static void
gb_comparison_bar_class_init (GbComparisonBarClass *klass)
{
  g_type_ensure (GB_TYPE_METER);
  gb_template_use (klass, "tab/gb-comparison-bar.ui");
  gb_template_bind (klass, GbComparisonBar, label);
  gb_template_bind (klass, GbComparisonBar, meter);
  gb_template_bind (klass, GbComparisonBar, controls);
  gb_template_bind (klass, GbComparisonBar, entry);
  gb_template_bind (klass, GbComparisonBar, mistake);
  gtk_widget_class_bind_template_callback (klass, on_range_entered);
  gtk_widget_class_bind_template_callback (klass, stop);
}

static void
gb_comparison_bar_init (GbComparisonBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
