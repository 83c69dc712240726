/* test-worker.c: the order, delivery and cancelling of background jobs. */
#include "base/gb-effort.h"
#include "lib/gb-test.h"

#include "document/gb-worker.h"

static GString *delivered; /* the main thread's */
static GString *freed;     /* the worker's, until it has ended */
static int n_started, n_results;

static gpointer
copy_text (gpointer data, GCancellable *cancellable, GError **error)
{
  if (g_str_equal (data, "!"))
    {
      gb_fail (error, GB_ERROR_FAILED, "E");
      return NULL;
    }
  g_atomic_int_inc (&n_results);
  g_atomic_int_inc (&n_started);
  return g_strdup (data);
}

static gpointer
wait_for_cancel (gpointer data, GCancellable *cancellable, GError **error)
{
  gpointer result = copy_text (data, cancellable, error);

  while (!g_cancellable_is_cancelled (cancellable))
    g_usleep (100);
  return result;
}

static void
free_data (gpointer data)
{
  g_string_append (freed, data);
}

static void
free_result (gpointer result)
{
  g_atomic_int_add (&n_results, -1);
  g_free (result);
}

static void
note_done (gpointer result, const GError *error, gpointer user_data)
{
  g_string_append (delivered, error ? error->message : result);
  g_clear_pointer (&result, free_result);
  gb_worker_free (user_data);
}

static GbWorker *
start (void)
{
  delivered = g_string_new (NULL);
  freed = g_string_new (NULL);
  n_started = 0;
  return gb_worker_new ();
}

static void
queue (GbWorker *worker, guint channel, GbJobFunc func, const char *text)
{
  gb_worker_run (worker, channel, func, (char *) text, free_data, free_result, note_done, NULL);
}

static void
wait_for_start (int n)
{
  while (g_atomic_int_get (&n_started) < n)
    g_usleep (100);
}

static void
finish (GbWorker *worker, const char *expected_delivered, const char *expected_freed)
{
  while (worker != NULL && gb_worker_is_busy (worker))
    g_main_context_iteration (NULL, TRUE);
  gb_worker_free (worker);
  gb_worker_wait_for_all ();
  while (g_main_context_iteration (NULL, FALSE))
    continue;
  g_assert_cmpstr (delivered->str, ==, expected_delivered);
  g_assert_cmpstr (freed->str, ==, expected_freed);
  g_assert_cmpint (n_results, ==, 0);
  g_string_free (delivered, TRUE);
  g_string_free (freed, TRUE);
}

static void
test_order (void)
{
  GbWorker *worker = start ();

  queue (worker, 0, copy_text, "a");
  queue (worker, 0, copy_text, "!");
  queue (worker, 1, copy_text, "b");
  finish (worker, "aEb", "a!b");
}

static void
test_supersede (void)
{
  GbWorker *worker = start ();

  queue (worker, 1, wait_for_cancel, "a");
  wait_for_start (1);
  queue (worker, 2, copy_text, "b");
  queue (worker, 2, copy_text, "c");
  queue (worker, 1, copy_text, "d");
  finish (worker, "cd", "abcd");
  g_assert_cmpint (n_started, ==, 3);
}

static void
test_cancel_finished (void)
{
  GbWorker *worker = start ();

  queue (worker, 1, copy_text, "a");
  queue (worker, 0, copy_text, "b");
  wait_for_start (2);
  gb_worker_cancel (worker, 1);
  finish (worker, "b", "ab");
}

static void
test_free_while_busy (void)
{
  GbWorker *worker = start ();

  queue (worker, 0, copy_text, "a");
  queue (worker, 0, wait_for_cancel, "b");
  queue (worker, 0, copy_text, "c");
  wait_for_start (2);
  gb_worker_free (worker);
  finish (NULL, "", "abc");
}

static void
test_free_from_done (void)
{
  GbWorker *worker = start ();

  gb_worker_run (worker, 0, copy_text, "a", free_data, free_result, note_done, worker);
  queue (worker, 0, copy_text, "b");
  while (delivered->len == 0)
    g_main_context_iteration (NULL, TRUE);
  finish (NULL, "a", "ab");
}

static guint n_rests;

static void
count_rest (void)
{
  n_rests++;
}

static void
test_effort (void)
{
  GbEffort small, large;
  gboolean is_shown = FALSE;

  gb_effort_set_rest_func (count_rest);
  g_assert_cmpfloat (gb_effort_get_fraction (0), <, 0);
  small = gb_effort_begin (4);
  large = gb_effort_begin (4000);
  gb_effort_reach (&large, 1000);
  g_assert_cmpfloat (gb_effort_get_fraction (0), ==, 0.125);
  g_assert_cmpfloat (gb_effort_get_fraction (G_TIME_SPAN_HOUR), <, 0);
  gb_effort_end (&small);
  g_assert_cmpfloat (gb_effort_get_fraction (0), ==, 0.625);
  g_assert_cmpuint (n_rests, ==, 0);
  gb_effort_end (&large);
  g_assert_cmpuint (n_rests, ==, 1);
  g_assert_cmpfloat (gb_effort_get_fraction (0), <, 0);
  gb_effort_set_rest_func (NULL);

  /* Passes that are each shorter than the delay add up. */
  for (guint i = 0; i < 1000 && !is_shown; i++)
    {
      small = gb_effort_begin (1);
      g_usleep (1000);
      is_shown = gb_effort_get_fraction (200 * G_TIME_SPAN_MILLISECOND) >= 0;
      gb_effort_end (&small);
    }
  g_assert_true (is_shown);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/worker/order", test_order);
  g_test_add_func ("/worker/supersede", test_supersede);
  g_test_add_func ("/worker/cancel-finished", test_cancel_finished);
  g_test_add_func ("/worker/free-while-busy", test_free_while_busy);
  g_test_add_func ("/worker/free-from-done", test_free_from_done);
  g_test_add_func ("/worker/effort", test_effort);
  return g_test_run ();
}
