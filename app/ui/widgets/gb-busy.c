/* gb-busy.c: a table of the watched widgets, for the main thread. */
#include "ui/widgets/gb-busy.h"

static GHashTable *workers; /* by widget */

static void
forget (gpointer unused, GObject *widget)
{
  g_hash_table_remove (workers, widget);
}

void
gb_busy_watch (gpointer widget, GbWorker *const *worker)
{
  if (workers == NULL)
    workers = g_hash_table_new (NULL, NULL);
  g_hash_table_insert (workers, widget, (gpointer) worker);
  g_object_weak_ref (widget, forget, NULL);
}

static gboolean
is_busy (gpointer widget, gpointer place, gpointer ancestor)
{
  GbWorker *worker = *(GbWorker **) place;

  return worker != NULL && gb_worker_is_busy (worker) && gtk_widget_get_mapped (widget)
         && gtk_widget_is_ancestor (widget, ancestor);
}

gboolean
gb_busy_is_within (GtkWidget *ancestor)
{
  return workers != NULL && g_hash_table_find (workers, is_busy, ancestor) != NULL;
}
