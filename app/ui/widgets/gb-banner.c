/* gb-banner.c: a strip with a warning or an error. */
#include "ui/widgets/gb-banner.h"

#include "ui/widgets/gb-widgets.h"

struct _GbBanner
{
  GtkBox parent_instance;

  GtkWidget *label;
  GtkWidget *button;
};

G_DEFINE_FINAL_TYPE (GbBanner, gb_banner, GTK_TYPE_BOX)

void
gb_banner_show (GbBanner *self, const char *text, const char *label, const char *action)
{
  gb_widget_set_text (self->label, text);
  if (action != NULL)
    {
      gtk_button_set_label (GTK_BUTTON (self->button), label);
      gtk_actionable_set_detailed_action_name (GTK_ACTIONABLE (self->button), action);
    }
  gtk_widget_set_visible (self->button, action != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
}

void
gb_banner_hide (GbBanner *self)
{
  gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
}

static void
gb_banner_class_init (GbBannerClass *klass)
{
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_ALERT);
  gb_template_use (klass, "widgets/gb-banner.ui");
  gb_template_bind (klass, GbBanner, label);
  gb_template_bind (klass, GbBanner, button);
  gtk_widget_class_bind_template_callback (klass, gb_banner_hide);
}

static void
gb_banner_init (GbBanner *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
