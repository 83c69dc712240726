/* gb-pivot-rows.c: a pivot as rows.
 *
 * Jobs use the worker's channel 0 and a cancellable of our own, so that every one of them reports
 * back and can be counted.  At most one read is queued: cancelling reads instead would show nothing
 * for as long as the user kept scrolling.
 */
#include "ui/table/gb-pivot-rows.h"

#include "ui/table/gb-row-model.h"

#define MAX_QUEUED_DESCENTS 4 /* so that letting go of Right stops at once */

struct _GbPivotRows
{
  GObject parent_instance;

  GbWorker *worker;
  GbRowModel *outline; /* only jobs may touch it */
  GCancellable *cancellable;
  GQueue pending; /* the GbRowStepKind of each queued step */
  GbVisibleRows *sight;
  GError *error;
  guint64 top;
  guint n_shown;
  gboolean busy;
};

typedef struct
{
  GbRowModel *outline;
  GCancellable *cancellable;
  GbRowStep step;
  guint64 top;
  guint n_shown;
  guint known_epoch;
  gboolean cursor_only;
} Job;

static void init_rows (GbRowSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (GbPivotRows, gb_pivot_rows, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (GB_TYPE_ROW_SOURCE, init_rows))

static Job *
new_job (GbPivotRows *self)
{
  Job *job = g_new0 (Job, 1);

  job->outline = self->outline;
  job->cancellable = g_object_ref (self->cancellable);
  job->top = self->top;
  job->n_shown = self->n_shown;
  job->known_epoch = self->sight != NULL ? self->sight->epoch : 0;
  return job;
}

static void
free_job (gpointer data)
{
  Job *job = data;

  g_object_unref (job->cancellable);
  g_free (job->step.text);
  g_strfreev (job->step.path);
  g_clear_pointer (&job->step.question, gb_question_unref);
  g_clear_pointer (&job->step.expansion, g_variant_unref);
  g_free (job);
}

static guint
count_pending (GbPivotRows *self, GbRowStepKind kind)
{
  guint n = 0;

  for (GList *link = self->pending.head; link != NULL; link = link->next)
    n += GPOINTER_TO_UINT (link->data) == kind;
  return n;
}

static void
update_busy (GbPivotRows *self)
{
  gboolean busy = self->pending.length > 0;

  if (self->busy == busy)
    return;
  self->busy = busy;
  g_object_notify (G_OBJECT (self), "busy");
}

/* Reads again once less than half a screenful is left beyond either edge. */
static void
read_ahead (GbPivotRows *self)
{
  const GbPage *page = self->sight != NULL ? self->sight->page : NULL;
  guint margin = self->n_shown / 2;
  guint64 top;

  if (page == NULL || self->pending.length > 0)
    return;
  top = MIN (self->top, page->n_total);
  if (top - MIN (top, margin) < page->first
      || MIN (top + self->n_shown + margin, page->n_total) > page->first + page->n_rows)
    gb_row_source_step (self, &(GbRowStep){ .kind = GB_ROWS_LOOK });
}

static gpointer
run_step (gpointer data, GCancellable *unused, GError **error)
{
  Job *job = data;

  if (g_cancellable_set_error_if_cancelled (job->cancellable, error))
    return NULL;
  return gb_row_model_step (job->outline, &job->step, job->top, job->n_shown, job->known_epoch,
                            job->cancellable, error);
}

static void
adopt_sight (GbPivotRows *self, GbVisibleRows *sight)
{
  g_autoptr (GbVisibleRows) old = self->sight;

  self->sight = sight;
  if (sight->page == NULL)
    {
      sight->page = g_steal_pointer (&old->page);
      sight->ancestors = g_steal_pointer (&old->ancestors);
    }
  g_clear_error (&self->error);
  g_signal_emit_by_name (self, "changed");
  if (old == NULL || old->picks != sight->picks)
    g_signal_emit_by_name (self, "picked");
}

static void
step_done (gpointer result, const GError *error, gpointer user_data)
{
  GbPivotRows *self = user_data;
  GbRowStepKind kind = GPOINTER_TO_UINT (g_queue_pop_head (&self->pending));
  g_autoptr (GbVisibleRows) sight = result;

  if (count_pending (self, GB_ROWS_ASK) > 0
      || g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    g_clear_pointer (&sight, gb_visible_rows_free);
  else if (sight != NULL)
    {
      if (sight->page != NULL || self->sight != NULL)
        adopt_sight (self, g_steal_pointer (&sight));
      read_ahead (self);
    }
  else if (kind == GB_ROWS_ASK || kind == GB_ROWS_LOOK)
    {
      g_clear_pointer (&self->sight, gb_visible_rows_free);
      g_clear_error (&self->error);
      self->error = g_error_copy (error);
      g_signal_emit_by_name (self, "changed");
      g_signal_emit_by_name (self, "picked");
    }
  else
    {
      g_signal_emit_by_name (self, "failed", error->message);
      gb_row_source_step (self, &(GbRowStep){ .kind = GB_ROWS_LOOK });
    }
  update_busy (self);
}

static void
queue_step (GbRowSource *rows, const GbRowStep *step)
{
  GbPivotRows *self = GB_PIVOT_ROWS (rows);
  Job *job;

  if (self->worker == NULL
      || (step->kind == GB_ROWS_DESCEND && count_pending (self, step->kind) >= MAX_QUEUED_DESCENTS))
    return;

  job = new_job (self);
  job->step = *step;
  job->step.epoch = job->known_epoch;
  job->step.text = g_strdup (step->text);
  job->step.path = g_strdupv (step->path);
  if (step->question != NULL)
    g_atomic_rc_box_acquire (step->question);
  if (step->expansion != NULL)
    g_variant_ref (step->expansion);

  g_queue_push_tail (&self->pending, GUINT_TO_POINTER (step->kind));
  gb_worker_run (self->worker, 0, run_step, job, free_job, (GDestroyNotify) gb_visible_rows_free,
                 step_done, self);
  update_busy (self);
}

void
gb_pivot_rows_ask (GbPivotRows *self, GbQuestion *question, GVariant *expansion)
{
  /* New data for the same question leaves the user's steps to be taken first. */
  if (self->sight == NULL || count_pending (self, GB_ROWS_ASK) > 0
      || self->sight->question->trace == question->trace
      || !gb_question_has_same_view (self->sight->question, question))
    {
      g_cancellable_cancel (self->cancellable);
      g_object_unref (self->cancellable);
      self->cancellable = g_cancellable_new ();
    }
  gb_row_source_step (
      self, &(GbRowStep){ .kind = GB_ROWS_ASK, .question = question, .expansion = expansion });
}

static void
set_window (GbRowSource *rows, guint64 top, guint n_rows)
{
  GbPivotRows *self = GB_PIVOT_ROWS (rows);

  self->top = top;
  self->n_shown = n_rows;
  read_ahead (self);
}

static const GbVisibleRows *
get_visible (GbRowSource *rows)
{
  return GB_PIVOT_ROWS (rows)->sight;
}

const GError *
gb_pivot_rows_get_error (GbPivotRows *self)
{
  return self->error;
}

gboolean
gb_pivot_rows_is_busy (GbPivotRows *self)
{
  return self->busy;
}

static gpointer
run_list_queries (gpointer data, GCancellable *unused, GError **error)
{
  Job *job = data;

  return gb_row_model_list_queries (job->outline, job->cursor_only, job->cancellable, error);
}

void
gb_pivot_rows_list_queries (GbPivotRows *self, gboolean cursor_only, GbJobDone done,
                            gpointer user_data)
{
  Job *job = new_job (self);

  job->cursor_only = cursor_only;
  gb_worker_run (self->worker, 0, run_list_queries, job, free_job, (GDestroyNotify) g_strfreev,
                 done, user_data);
}

static gpointer
run_format_selection (gpointer data, GCancellable *unused, GError **error)
{
  Job *job = data;

  return gb_row_model_format_selection (job->outline, job->cancellable, error);
}

void
gb_pivot_rows_format_selection (GbPivotRows *self, GbJobDone done, gpointer user_data)
{
  gb_worker_run (self->worker, 0, run_format_selection, new_job (self), free_job, g_free, done,
                 user_data);
}

static void
gb_pivot_rows_dispose (GObject *object)
{
  GbPivotRows *self = GB_PIVOT_ROWS (object);

  if (self->worker != NULL)
    {
      g_cancellable_cancel (self->cancellable);
      gb_worker_release (self->worker, g_steal_pointer (&self->outline),
                         (GDestroyNotify) gb_row_model_free);
    }
  g_clear_pointer (&self->worker, gb_worker_free);
  g_clear_object (&self->cancellable);
  g_clear_pointer (&self->sight, gb_visible_rows_free);
  g_clear_error (&self->error);
  g_queue_clear (&self->pending);
  G_OBJECT_CLASS (gb_pivot_rows_parent_class)->dispose (object);
}

static void
gb_pivot_rows_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  g_value_set_boolean (value, GB_PIVOT_ROWS (object)->busy);
}

static void
init_rows (GbRowSourceInterface *iface)
{
  iface->get_visible = get_visible;
  iface->step = queue_step;
  iface->set_window = set_window;
}

static void
gb_pivot_rows_class_init (GbPivotRowsClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->dispose = gb_pivot_rows_dispose;
  object_class->get_property = gb_pivot_rows_get_property;
  g_object_class_install_property (
      object_class, 1, g_param_spec_boolean ("busy", NULL, NULL, FALSE, G_PARAM_READABLE));
  g_signal_new ("failed", GB_TYPE_PIVOT_ROWS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                1, G_TYPE_STRING);
}

static void
gb_pivot_rows_init (GbPivotRows *self)
{
  self->worker = gb_worker_new_yielding ();
  self->outline = gb_row_model_new ();
  self->cancellable = g_cancellable_new ();
}
