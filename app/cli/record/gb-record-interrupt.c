/* gb-record-interrupt.c: a handler may not cancel anything, so it wakes a thread that does. */
#include "cli/record/gb-record-interrupt.h"

#include "base/gb-error.h"
#include "base/gb-shell.h"
#include "base/io/gb-output.h"
#include "export/gb-escape.h"

#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static char *unconverted;
static GString *farewell;
static GCancellable *cancellable;
static sem_t bell;
static int first_signal;

static void
leave (int number)
{
  gb_output_abandon_all ();
  if (access (unconverted, F_OK) == 0)
    {
      G_GNUC_UNUSED ssize_t ignored = write (STDERR_FILENO, farewell->str, farewell->len);
    }
  signal (number, SIG_DFL);
  raise (number);
}

static gpointer
cancel_at_bell (gpointer data)
{
  while (sem_wait (&bell) != 0)
    ;
  g_cancellable_cancel (cancellable);
  return NULL;
}

GCancellable *
gb_record_interrupt_prepare (const char *capture, const char *output)
{
  g_autofree char *from = gb_shell_quote (capture), *to = gb_shell_quote (output);
  g_autofree char *text = g_strdup_printf (
      _ ("Interrupted, but the recording is safe. Finish it with: goldbar import %s -o %s"), from,
      to);
  GThread *thread;

  unconverted = g_strdup (capture);
  farewell = g_string_new (isatty (STDERR_FILENO) ? "\r\033[Kgoldbar: " : "goldbar: ");
  gb_escape_terminal (farewell, text);
  g_string_append_c (farewell, '\n');
  cancellable = g_cancellable_new ();
  sem_init (&bell, FALSE, 0);

  /* With no thread to spare, the second signal still works. */
  if ((thread = g_thread_try_new ("gb-interrupt", cancel_at_bell, NULL, NULL)) != NULL)
    g_thread_unref (thread);
  return cancellable;
}

void
gb_record_interrupt_handle (int number)
{
  if (g_atomic_int_compare_and_exchange (&first_signal, 0, number))
    sem_post (&bell);
  else
    leave (number);
}

void
gb_record_interrupt_obey (void)
{
  if (g_atomic_int_get (&first_signal) != 0)
    leave (g_atomic_int_get (&first_signal));
}
