/* gb-tab-page.c: the life of a page. */
#include "ui/pages/gb-tab-page.h"

G_DEFINE_ABSTRACT_TYPE (GbTabPage, gb_tab_page, GTK_TYPE_BOX)

#define get_class(self) G_TYPE_INSTANCE_GET_CLASS (self, GB_TYPE_TAB_PAGE, GbTabPageClass)

static void
catch_up (GbTabPage *self)
{
  g_autoptr (GbTrace) old = NULL;

  if (!gtk_widget_get_mapped (GTK_WIDGET (self))
      || self->trace == gb_session_get_trace (self->session))
    return;
  old = self->trace;
  self->trace = gb_trace_ref (gb_session_get_trace (self->session));
  if (old == NULL && get_class (self)->start != NULL)
    get_class (self)->start (self);
  if (get_class (self)->refresh != NULL)
    get_class (self)->refresh (self);
}

static gboolean
gb_tab_page_grab_focus (GtkWidget *widget)
{
  return GB_TAB_PAGE (widget)->focus != NULL && gtk_widget_grab_focus (GB_TAB_PAGE (widget)->focus);
}

static void
gb_tab_page_dispose (GObject *object)
{
  GbTabPage *self = GB_TAB_PAGE (object);

  if (self->worker != NULL)
    {
      g_clear_pointer (&self->worker, gb_worker_free);
      if (get_class (self)->clear != NULL)
        get_class (self)->clear (self);
    }
  G_OBJECT_CLASS (gb_tab_page_parent_class)->dispose (object);
  g_clear_pointer (&self->trace, gb_trace_unref);
  g_clear_pointer (&self->state, g_free);
  g_clear_object (&self->session);
}

static void
gb_tab_page_class_init (GbTabPageClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_tab_page_dispose;
  GTK_WIDGET_CLASS (klass)->grab_focus = gb_tab_page_grab_focus;
}

static void
gb_tab_page_init (GbTabPage *self)
{
  self->worker = gb_worker_new ();
  gtk_orientable_set_orientation (GTK_ORIENTABLE (self), GTK_ORIENTATION_VERTICAL);
  g_signal_connect_after (self, "map", G_CALLBACK (catch_up), NULL);
}

GtkWidget *
gb_tab_page_new (const GbPageType *type, GbSession *session, const char *state)
{
  GbTabPage *self = g_object_new (type->get_type (), NULL);

  self->session = g_object_ref (session);
  self->state = g_strdup (state);
  gb_observe (session, "notify::trace", catch_up, self);
  return GTK_WIDGET (self);
}
