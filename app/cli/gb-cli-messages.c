/* gb-cli-messages.c: notes, warnings and the progress line on standard error.
 *
 * One lock covers the stream, so a message first wipes the progress line and is never split by it.
 */
#include "cli/gb-cli-messages.h"

#include "base/gb-effort.h"
#include "export/gb-escape.h"

#include <stdio.h>
#include <unistd.h>

#define DELAY (100 * G_TIME_SPAN_MILLISECOND)
#define INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

static GMutex lock;
static GCond stop;
static GThread *painter;
static GbProgress *watched; /* NULL tells the painter to stop */
static GbProgress no_stage; /* watched while queries run */
static gboolean is_drawn;

static void
wipe_progress (void)
{
  if (is_drawn)
    fputs ("\r\033[K", stderr);
  is_drawn = FALSE;
}

static void G_GNUC_PRINTF (2, 0) print_message (const char *kind, const char *format, va_list args)
{
  g_autofree char *text = g_strdup_vprintf (format, args);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (GString) out = g_string_new ("goldbar: ");

  g_string_append (out, kind);
  for (guint i = 0; lines[i] != NULL; i++)
    gb_escape_terminal (g_string_append (out, i > 0 ? "\n  " : ""), lines[i]);
  g_mutex_lock (&lock);
  wipe_progress ();
  fprintf (stderr, "%s\n", out->str);
  g_mutex_unlock (&lock);
}

void
gb_cli_note (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_message ("", format, args);
  va_end (args);
}

void
gb_cli_warn (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  print_message (_ ("warning: "), format, args);
  va_end (args);
}

static gpointer
paint_progress (gpointer data)
{
  gint64 deadline = g_get_monotonic_time () + DELAY;

  g_mutex_lock (&lock);
  while (watched != NULL)
    if (!g_cond_wait_until (&stop, &lock, deadline) && watched != NULL)
      {
        const char *stage = gb_progress_get_stage (watched);
        double fraction = gb_progress_get_fraction (watched);

        if (stage == NULL && (fraction = gb_effort_get_fraction (DELAY)) >= 0)
          stage = _ ("Working");
        if (stage != NULL)
          fprintf (stderr, "\r%s: %d%%\033[K", stage, (int) (100 * fraction));
        else
          wipe_progress ();
        is_drawn |= stage != NULL;
        deadline = g_get_monotonic_time () + INTERVAL;
      }
  wipe_progress ();
  g_mutex_unlock (&lock);
  return NULL;
}

void
gb_cli_begin_progress (GbProgress *progress)
{
  if (watched == &no_stage)
    gb_cli_end_progress ();
  if (painter != NULL || !isatty (STDERR_FILENO) || g_strcmp0 (g_getenv ("TERM"), "dumb") == 0)
    return;
  watched = progress;
  painter = g_thread_new ("gb-progress", paint_progress, NULL);
}

/* The answer may be printed next. */
static void
rest (void)
{
  g_mutex_lock (&lock);
  if (watched == &no_stage)
    wipe_progress ();
  g_mutex_unlock (&lock);
}

void
gb_cli_show_effort (void)
{
  gb_effort_set_rest_func (rest);
  gb_cli_begin_progress (&no_stage);
}

void
gb_cli_end_progress (void)
{
  g_mutex_lock (&lock);
  watched = NULL;
  g_cond_signal (&stop);
  g_mutex_unlock (&lock);
  g_clear_pointer (&painter, g_thread_join);
}
