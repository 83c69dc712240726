/* gb-neighbours.c: two trees that start at one function, under what it costs in all and by itself.
 */
#include "ui/details/gb-neighbours.h"

#include "analysis/report/gb-details.h"
#include "draw/gb-axis.h"
#include "ui/table/gb-grid.h"
#include "ui/widgets/gb-busy.h"
#include "ui/widgets/gb-widgets.h"

struct _GbNeighbours
{
  GtkBox parent_instance;

  GtkWidget *title;
  GtkWidget *costs;
  GtkWidget *trees;
  GbPivotRows *callers;
  GbPivotRows *callees;
  GbWorker *worker;
};

typedef struct
{
  GbQuestion *question;
  GbField weight;
  char *function;
  char *costs;
} Job;

G_DEFINE_FINAL_TYPE (GbNeighbours, gb_neighbours, GTK_TYPE_BOX)

static void
job_clear (gpointer data)
{
  Job *job = data;

  gb_question_unref (job->question);
  g_free (job->function);
  g_free (job->costs);
}

static void
job_unref (gpointer job)
{
  g_atomic_rc_box_release_full (job, job_clear);
}

static gpointer
run_job (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;
  GbQuestion *question = job->question;
  g_autoptr (GbSourceDetails) details = NULL;
  g_autofree char *all = NULL, *own = NULL;

  if (question->baseline.trace != NULL)
    return g_atomic_rc_box_acquire (job);
  details = gb_source_details_new (question->trace, question->view, NULL, job->function,
                                   &job->weight, NULL, cancellable, error);
  if (details == NULL
      || !gb_details_hold_peak (question->trace, question->view, &job->weight, cancellable, error))
    return NULL;
  all =
      gb_axis_format_value (details->total, gb_field_get_type (&job->weight), details->is_estimate);
  own = gb_axis_format_value (details->own, gb_field_get_type (&job->weight), details->is_estimate);
  job->costs = g_strdup_printf (_ ("Inclusive %s · Self %s"), all, own);
  return g_atomic_rc_box_acquire (job);
}

static void
ask (GbPivotRows *rows, const Job *job, GbFlip flip)
{
  g_autoptr (GbQuestion) question = gb_question_copy (job->question);
  g_autofree char *weight = gb_field_dup_id (&job->weight);
  GbView *view = question->view;

  g_strfreev (view->group);
  g_strfreev (view->columns);
  g_free (view->sort);
  view->group = g_strsplit ("stack", ",", -1);
  view->columns = g_strsplit (weight, ",", -1);
  view->sort = g_strconcat ("-", weight, NULL);
  gb_view_set_flip (view, flip, job->function, FALSE);
  gb_pivot_rows_ask (rows, question, NULL);
}

static void
on_done (gpointer result, const GError *error, gpointer data)
{
  GbNeighbours *self = data;
  Job *job = result;

  gb_widget_set_text (self->costs, job != NULL ? job->costs : error->message);
  gtk_widget_set_visible (self->trees, job != NULL);
  if (job == NULL)
    return;
  ask (self->callers, job, GB_FLIP_CALLERS);
  ask (self->callees, job, GB_FLIP_CALLEES);
  job_unref (job);
}

void
gb_neighbours_show (GbNeighbours *self, const GbVisibleRows *sight)
{
  const GbRow *row = sight != NULL && sight->cursor_row != NULL ? sight->cursor_row->rows : NULL;
  Job *job;

  gb_worker_cancel (self->worker, 1);
  gb_widget_set_text (self->costs, NULL);
  if (row == NULL || sight->weight.column == NULL
      || gb_visible_rows_get_function (sight, row) == NULL)
    {
      gb_widget_set_text (self->title, _ ("Select a function to see its callers and callees"));
      gtk_widget_set_visible (self->trees, FALSE);
      return;
    }
  gb_widget_set_text (self->title, row->shown ?: row->label);
  job = g_atomic_rc_box_new (Job);
  *job = (Job){ gb_question_copy (sight->question), sight->weight, g_strdup (row->label) };
  gb_worker_run (self->worker, 1, run_job, job, job_unref, job_unref, on_done, self);
}

static void
gb_neighbours_dispose (GObject *object)
{
  GbNeighbours *self = GB_NEIGHBOURS (object);

  if (self->worker != NULL)
    {
      g_object_run_dispose (G_OBJECT (self->callers));
      g_object_run_dispose (G_OBJECT (self->callees));
    }
  g_clear_pointer (&self->worker, gb_worker_free);
  G_OBJECT_CLASS (gb_neighbours_parent_class)->dispose (object);
}

static void
gb_neighbours_class_init (GbNeighboursClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_neighbours_dispose;
  g_type_ensure (GB_TYPE_GRID);
  g_type_ensure (GB_TYPE_PIVOT_ROWS);
  gb_template_use (klass, "details/gb-neighbours.ui");
  gb_template_bind (klass, GbNeighbours, title);
  gb_template_bind (klass, GbNeighbours, costs);
  gb_template_bind (klass, GbNeighbours, trees);
  gb_template_bind (klass, GbNeighbours, callers);
  gb_template_bind (klass, GbNeighbours, callees);
}

static void
gb_neighbours_init (GbNeighbours *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->worker = gb_worker_new ();
  gb_busy_watch (self, &self->worker);
}
