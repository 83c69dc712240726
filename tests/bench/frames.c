/* frames.c: preloaded into goldbar-gui, it logs when frames are painted and the main loop stalls.
 *
 * Lines go to the file that GOLDBAR_FRAME_LOG names: "frame MICROSECONDS",
 * "stall MICROSECONDS LENGTH PROCESSOR_TIME", and "finding MICROSECONDS" for the first frame that
 * has one.
 */
#include <gtk/gtk.h>

#define BEAT_MILLISECONDS 10

static FILE *log_file;

/* A type is registered as its first widget is made, which the next frame shows. */
static void
log_frame (GdkFrameClock *clock, gpointer user_data)
{
  static gboolean was_found;
  gint64 now = g_get_monotonic_time ();

  fprintf (log_file, "frame %" G_GINT64_FORMAT "\n", now);
  if (!was_found && g_type_from_name ("GbFindingCard") != 0)
    {
      was_found = TRUE;
      fprintf (log_file, "finding %" G_GINT64_FORMAT "\n", now);
    }
}

static gint64
get_thread_time (void)
{
  struct timespec used;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &used);
  return used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

static gboolean
beat (gpointer user_data)
{
  static GdkFrameClock *clock;
  static gint64 previous, previously_used;
  gint64 now = g_get_monotonic_time (), used = get_thread_time ();

  if (clock != NULL && now - previous > 3000 * BEAT_MILLISECONDS)
    fprintf (log_file, "stall %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n",
             now, now - previous, used - previously_used);
  previous = now;
  previously_used = used;

  if (clock == NULL && gtk_is_initialized ())
    {
      g_autoptr (GtkWidget) window = g_list_model_get_item (gtk_window_get_toplevels (), 0);

      if (window != NULL && (clock = gtk_widget_get_frame_clock (window)))
        g_signal_connect (clock, "after-paint", G_CALLBACK (log_frame), NULL);
    }
  return G_SOURCE_CONTINUE;
}

__attribute__ ((constructor)) static void
start_beating (void)
{
  const char *path = g_getenv ("GOLDBAR_FRAME_LOG");

  if (path == NULL || !(log_file = fopen (path, "we")))
    return;
  setvbuf (log_file, NULL, _IOLBF, 0);
  g_unsetenv ("GOLDBAR_FRAME_LOG");
  g_timeout_add_full (G_PRIORITY_HIGH, BEAT_MILLISECONDS, beat, NULL, NULL);
}
