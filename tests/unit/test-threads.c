/* test-threads.c: many threads on one trace, and long jobs cancelled at each of their checkpoints.
 *
 * The answers are checked in every build.  Races and leaks show in the sanitized ones.
 */
#include "lib/gb-model.h"
#include "lib/gb-test.h"

#include "analysis/pivot/gb-pivot.h"
#include "analysis/series/gb-series.h"
#include "document/gb-document.h"
#include "settings/gb-suppressions.h"
#include "sql/gb-sql.h"

#include <glib/gstdio.h>

#define N_THREADS 3
#define EARLY_CHECKPOINTS 6
#define LATE_CHECKPOINTS 6

typedef struct
{
  char *path; /* of the document */
  char *output;
  GbDocument *document;
} Subject;

/* Returns its answer as text, or NULL with @error set. */
typedef char *(*Job) (const Subject *subject, GCancellable *cancellable, GError **error);

/* ---- Checkpoints.  These two stand in front of GIO's, and count the times that a job asks. */

static int n_checkpoints;
static int fatal_checkpoint = -1;

gboolean
g_cancellable_is_cancelled (GCancellable *cancellable)
{
  /* Relaxed, so that counting puts the job's threads in no order. */
  return cancellable != NULL
         && __atomic_fetch_add (&n_checkpoints, 1, __ATOMIC_RELAXED) >= fatal_checkpoint;
}

gboolean
g_cancellable_set_error_if_cancelled (GCancellable *cancellable, GError **error)
{
  if (!g_cancellable_is_cancelled (cancellable))
    return FALSE;
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, "Cancelled");
  return TRUE;
}

/* ---- Jobs */

static char *
list_rows (GbTrace *trace, const GbView *view, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbResult) result = gb_result_new (trace, view, NULL, cancellable, error);
  g_autoptr (GString) text = g_string_new (NULL);
  const GbValue *row;
  guint n_fields;

  if (result == NULL)
    return NULL;
  gb_result_get_fields (result, &n_fields);
  while ((row = gb_result_next (result, error)) != NULL)
    for (guint i = 0; i < n_fields; i++)
      gb_value_append_plain (&row[i], 1, g_string_append_c (text, '|'));
  return *error == NULL ? g_strdup (text->str) : NULL;
}

static char *
run_groups (const Subject *subject, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (subject->document);
  g_autoptr (GbView) view = gb_test_view ("heap", "process,function", "size,peak,lifetime:max");

  return list_rows (trace, view, cancellable, error);
}

static char *
run_blocks (const Subject *subject, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (subject->document);
  g_autoptr (GbView) view = gb_test_view ("heap", "", "start,end,size,stack");

  view->sort = g_strdup ("-size");
  view->limit = 20;
  return list_rows (trace, view, cancellable, error);
}

static char *
run_pivot (const Subject *subject, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (subject->document);
  g_autoptr (GbView) view = gb_test_view ("heap", "process,stack", "impacting_size,leaked,at_peak");
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GbPivot) pivot = NULL;
  g_autoptr (GbPage) page = NULL;

  view->range.from = gb_trace_get_duration (trace) / 5;
  if (!(pivot = gb_pivot_new (trace, view, NULL, cancellable, error))
      || !gb_pivot_expand_all (pivot, 100, cancellable, error)
      || !gb_pivot_expand (pivot, gb_pivot_get_n_rows (pivot) - 1, NULL, cancellable, error)
      || !(page = gb_pivot_read (pivot, 0, 2000, cancellable, error)))
    return NULL;
  for (guint i = 0; i < page->n_rows; i++)
    g_string_append_printf (text, "%s %s|", page->rows[i].label, page->rows[i].cells[0].plain);
  return g_strdup (text->str);
}

static char *
run_series (const Subject *subject, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (subject->document);
  g_autoptr (GbView) view = gb_test_view ("heap", "module", "size");
  g_autoptr (GbSeries) series = gb_series_new (trace, view, 100, 3, cancellable, error);

  if (series == NULL)
    return NULL;
  return g_compute_checksum_for_data (G_CHECKSUM_MD5, (guint8 *) series->lines[0].stacked,
                                      series->n_bins * sizeof (gint64));
}

static char *
run_sql (const Subject *subject, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbTrace) trace = gb_document_dup_trace (subject->document);
  g_autoptr (GbSql) sql = gb_sql_new (trace, &GB_RANGE_WHOLE,
                                      "SELECT sum (size % 7) + (SELECT max (total) FROM (SELECT "
                                      "sum (size) AS total FROM heap GROUP BY stack)) FROM heap",
                                      NULL, cancellable, error);
  const GbSqlCell *row = sql != NULL ? gb_sql_next (sql, error) : NULL;

  return row != NULL ? g_strdup (row[0].text) : NULL;
}

/* The output must be whole if the job was done, and else not be there. */
static char *
describe_output (const Subject *subject, gboolean done)
{
  g_autoptr (GbStore) store = NULL;
  g_autoptr (GbTrace) trace = NULL;
  g_autoptr (GbView) view = gb_test_view ("heap", "ended_by", "count,size");
  GError *error = NULL;

  g_assert_cmpint (g_file_test (subject->output, G_FILE_TEST_EXISTS), ==, done);
  if (!done)
    return NULL;
  g_assert_nonnull (store = gb_store_open (subject->output, NULL, NULL, NULL));
  g_assert_true (gb_store_verify (store, NULL, NULL));
  g_unlink (subject->output);
  return list_rows (trace = gb_trace_new (store, NULL), view, NULL, &error);
}

static char *
run_save (const Subject *subject, GCancellable *cancellable, GError **error)
{
  return describe_output (
      subject, gb_document_save (subject->document, subject->output, cancellable, error));
}

static char *
run_import (const Subject *subject, GCancellable *cancellable, GError **error)
{
  GbProgress progress = { 0 };

  return describe_output (
      subject, gb_test_convert (subject->path, subject->output, &progress, cancellable, error));
}

static char *
run_open (const Subject *subject, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbDocument) document = gb_document_open (subject->path, NULL, cancellable, error);

  return document ? run_groups (&(Subject){ .document = document }, cancellable, error) : NULL;
}

static const Job queries[] = { run_groups, run_pivot, run_series, run_sql, run_blocks, run_save };

/* ---- Subjects */

static void
clear_subject (Subject *self)
{
  g_clear_pointer (&self->document, gb_document_unref);
  g_free (self->path);
  g_free (self->output);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Subject, clear_subject)

static Subject
open_model (guint n_events, guint padding)
{
  Subject self = { gb_test_path ("model.goldbar"), gb_test_path ("output.goldbar") };

  gb_model_free (gb_model_new (self.path, n_events, padding));
  g_assert_nonnull (self.document = gb_document_open (self.path, NULL, NULL, NULL));
  return self;
}

/* Compressed and of several megabytes, so that it is unpacked and encoded on other threads. */
static Subject
write_heaptrack (void)
{
  Subject self = { gb_test_path ("heaptrack.gz"), gb_test_path ("output.goldbar") };
  g_autoptr (GFile) file = g_file_new_for_path (self.path);
  g_autoptr (GFileOutputStream) plain = g_file_create (file, 0, NULL, NULL);
  g_autoptr (GZlibCompressor) packer = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, 1);
  g_autoptr (GOutputStream) packed =
      g_converter_output_stream_new (G_OUTPUT_STREAM (plain), G_CONVERTER (packer));
  g_autoptr (GString) text = g_string_new ("v 10400 3\ns 3 app\ni 10 1 1\nt 1 0\na 10 1\na 20 1\n");

  for (guint i = 0; i < 150000; i++)
    g_string_append (text, "+ 0\n+ 1\n- 0\n# .................\n");
  g_assert_true (g_output_stream_write_all (packed, text->str, text->len, NULL, NULL, NULL));
  g_assert_true (g_output_stream_close (packed, NULL, NULL));
  return self;
}

/* Its buffers are expanded on another thread. */
static Subject
write_etl (void)
{
  Subject self = { gb_test_path ("trace.etl"), gb_test_path ("output.goldbar") };
  g_autofree char *top = g_test_build_filename (G_TEST_DIST, "..", NULL);
  char script[] = "import sys; from tests.diff.test_etl import busy;"
                  "busy(6000, compression=3).write(sys.argv[1])";
  char *argv[] = { "/usr/bin/python3", "-c", script, self.path, NULL };
  int status;

  g_assert_true (g_spawn_sync (top, argv, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL));
  g_assert_cmpint (status, ==, 0);
  return self;
}

static char *
run_to_end (Job job, const Subject *subject, GCancellable *cancellable)
{
  GError *error = NULL;
  char *answer = job (subject, cancellable, &error);

  g_assert_no_error (error);
  g_assert_cmpstr (answer, >, "");
  return answer;
}

static void
assert_no_leftovers (void)
{
  g_autoptr (GDir) dir = g_dir_open (g_get_user_data_dir (), 0, NULL);
  const char *name;

  while ((name = g_dir_read_name (dir)) != NULL)
    g_assert_false (g_str_has_prefix (name, "."));
}

/* ---- Many threads at once */

typedef struct
{
  Subject subject; /* only its output is its own */
  const Job *jobs;
  guint n_jobs;
  guint first;
  char *answers[G_N_ELEMENTS (queries)];
} Asker;

static gpointer
ask_all (gpointer data)
{
  Asker *self = data;

  for (guint i = self->first; i < self->first + self->n_jobs; i++)
    {
      self->answers[i % self->n_jobs] =
          run_to_end (self->jobs[i % self->n_jobs], &self->subject, NULL);

      /* Replaces the trace under the other threads by one that gives the same answers. */
      if (self->subject.document != NULL && i % 5 == 2)
        {
          g_autofree char *name = g_strdup_printf ("rules-%p", data);
          g_autofree char *path = gb_test_write_file (name, "leak:nowhere\n");
          g_autoptr (GbStackRules) rules =
              gb_suppressions_load ((const char *[]){ path, NULL }, NULL, NULL, NULL);

          gb_document_set_suppressions (self->subject.document, rules);
        }
    }
  return NULL;
}

/* The threads go first, so that they also race to fill whatever is worked out on first use. */
static void
ask_at_once (const Subject *subject, const Job *jobs, guint n_jobs)
{
  Asker askers[N_THREADS];
  GThread *threads[N_THREADS];

  for (guint i = 0; i < N_THREADS; i++)
    {
      askers[i] = (Asker){ *subject, jobs, n_jobs, i / 2 };
      askers[i].subject.output = g_strdup_printf ("%s.%u", subject->output, i);
      threads[i] = g_thread_new ("asker", ask_all, &askers[i]);
    }
  for (guint i = 0; i < N_THREADS; i++)
    {
      g_thread_join (threads[i]);
      g_free (askers[i].subject.output);
    }
  for (guint job = 0; job < n_jobs; job++)
    {
      g_autofree char *alone = run_to_end (jobs[job], subject, NULL);

      for (guint i = 0; i < N_THREADS; i++)
        {
          g_assert_cmpstr (askers[i].answers[job], ==, alone);
          g_free (askers[i].answers[job]);
        }
    }
  assert_no_leftovers ();
}

static void
test_queries_at_once (void)
{
  /* Eight chunks, so that sweeps are shared between threads as well as scans. */
  g_auto (Subject) subject = open_model (450000, 1 << 20);

  ask_at_once (&subject, queries, G_N_ELEMENTS (queries));
}

static void
test_opening_at_once (void)
{
  g_auto (Subject) subject = write_heaptrack ();

  ask_at_once (&subject, (const Job[]){ run_open }, 1);
}

/* ---- Cancelling */

static void
cancel_at (Job job, const Subject *subject, int checkpoint, const char *expected)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;
  g_autofree char *answer = NULL;

  n_checkpoints = 0;
  fatal_checkpoint = checkpoint;
  answer = job (subject, cancellable, &error);
  /* The number of checkpoints varies with the threads, so a late one may never come. */
  if (answer != NULL && checkpoint > 0)
    {
      g_assert_no_error (error);
      g_assert_cmpstr (answer, ==, expected);
    }
  else
    g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  assert_no_leftovers ();
}

/* A cancelled job says so or gives its whole answer, and leaves nothing that spoils the next. */
static void
cancel_throughout (Job job, const Subject *subject)
{
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autofree char *expected = NULL;
  g_autofree char *afterwards = NULL;
  int total;

  n_checkpoints = 0;
  fatal_checkpoint = G_MAXINT;
  expected = run_to_end (job, subject, cancellable);
  total = n_checkpoints;
  g_test_message ("%d checkpoints", total);
  g_assert_cmpint (total, >, 3);

  for (int i = 0; i < MIN (total, EARLY_CHECKPOINTS); i++)
    cancel_at (job, subject, i, expected);
  for (int i = 1; i <= LATE_CHECKPOINTS && total > EARLY_CHECKPOINTS; i++)
    cancel_at (job, subject,
               EARLY_CHECKPOINTS + (total - 1 - EARLY_CHECKPOINTS) * i / LATE_CHECKPOINTS,
               expected);
  afterwards = run_to_end (job, subject, NULL);
  g_assert_cmpstr (afterwards, ==, expected);
}

static void
test_cancel_queries (void)
{
  g_auto (Subject) subject = open_model (160000, 0);

  for (guint i = 0; i < G_N_ELEMENTS (queries); i++)
    cancel_throughout (queries[i], &subject);
}

static void
test_cancel_imports (void)
{
  g_auto (Subject) text = write_heaptrack ();
  g_auto (Subject) binary = write_etl ();

  cancel_throughout (run_import, &text);
  cancel_throughout (run_import, &binary);
}

/* ---- The sanitizer itself */

#ifdef __SANITIZE_THREAD__

static GMutex locks[2];
static int contested;

static gpointer
add_under_lock (gpointer lock)
{
  g_mutex_lock (lock);
  contested++;
  g_mutex_unlock (lock);
  return NULL;
}

/* Two threads take two different locks: lib/gb-tsan.c and lib/tsan.supp must not hide that. */
static void
test_a_race_is_reported (void)
{
  if (g_test_subprocess ())
    {
      GThread *other = g_thread_new ("other", add_under_lock, &locks[0]);

      /* Sleeping orders nothing for the sanitizer, which can miss accesses that truly overlap. */
      g_usleep (G_USEC_PER_SEC / 10);
      add_under_lock (&locks[1]);
      g_thread_join (other);
      return;
    }
  g_test_trap_subprocess (NULL, 0, 0);
  g_test_trap_assert_failed ();
  g_test_trap_assert_stderr ("*data race*add_under_lock*");
}

#endif

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/threads/queries-at-once", test_queries_at_once);
  g_test_add_func ("/threads/opening-at-once", test_opening_at_once);
  g_test_add_func ("/threads/cancel-queries", test_cancel_queries);
  g_test_add_func ("/threads/cancel-imports", test_cancel_imports);
#ifdef __SANITIZE_THREAD__
  g_test_add_func ("/threads/a-race-is-reported", test_a_race_is_reported);
#endif
  return g_test_run ();
}
