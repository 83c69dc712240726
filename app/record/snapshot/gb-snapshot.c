/* gb-snapshot.c: finds the processes of a snapshot and takes it, step by step.
 *
 * Nothing is stopped meanwhile, so any process may be gone or different at any step.
 */
#include "record/snapshot/gb-snapshot.h"

#include "record/snapshot/gb-proc.h"
#include "record/snapshot/gb-survey.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void
subject_free (gpointer data)
{
  GbSubject *subject = data;

  g_free (subject->name);
  g_free (subject->folder);
  g_free (subject->status);
  g_clear_pointer (&subject->mappings, g_array_unref);
  g_free (subject);
}

static void
survey_clear (GbSurvey *self)
{
  gb_tally_free (self->tally);
  g_ptr_array_unref (self->subjects);
  gb_strings_free (self->names);
  gb_page_set_free (self->counted);
  if (self->flags_fd >= 0)
    close (self->flags_fd);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GbSurvey, survey_clear)

static gboolean
is_wanted (const GbSurvey *self, const GbMapping *mapping)
{
  for (const char *const *part = self->options->ignored; part != NULL && *part != NULL; part++)
    if (strstr (mapping->name, *part) != NULL)
      return FALSE;
  return mapping->resident > 0 || mapping->swapped > 0;
}

/* Once the main thread has exited, only the others' folders show the process's memory.  Kernel
 * threads and zombies have none. */
static gboolean
find_memory (GbSubject *subject)
{
  g_autofree char *tasks = NULL;
  g_autoptr (GArray) tids = NULL;

  if (strstr (subject->status, "\nVmRSS:") != NULL)
    return TRUE;
  tasks = g_build_filename (subject->folder, "task", NULL);
  tids = gb_proc_list_ids (tasks);
  for (guint i = 0; i < tids->len; i++)
    {
      guint32 tid = g_array_index (tids, guint32, i);
      g_autofree char *status = gb_proc_read ("%s/%u/status", tasks, tid);

      if (status != NULL && strstr (status, "\nVmRSS:") != NULL)
        {
          g_free (subject->folder);
          g_free (subject->status);
          subject->folder = g_strdup_printf ("%s/%u", tasks, tid);
          subject->status = g_steal_pointer (&status);
          return TRUE;
        }
    }
  return FALSE;
}

static void
read_mappings (GbSurvey *self, GbSubject *subject)
{
  g_autoptr (GArray) all = gb_smaps_read (subject->folder, self->names, &subject->changed);

  if (all == NULL && errno != ENOENT && errno != ESRCH)
    return;
  subject->changed |= all == NULL || all->len == 0;
  subject->mappings = g_array_new (FALSE, FALSE, sizeof (GbMapping));
  for (guint i = 0; all != NULL && i < all->len; i++)
    if (is_wanted (self, &g_array_index (all, GbMapping, i)))
      g_array_append_val (subject->mappings, g_array_index (all, GbMapping, i));
}

/* Returns what is wrong with @pid, or NULL. */
static char *
add_subject (GbSurvey *self, guint32 pid, GHashTable *seen)
{
  g_autofree char *status = gb_proc_read ("%s/%u/status", self->proc, pid);
  gboolean was_named = self->options->n_pids > 0;
  GbSubject *subject;

  if (status == NULL && errno != ENOENT && errno != ESRCH)
    return g_strdup_printf (_ ("Process %u cannot be read: %s"), pid, g_strerror (errno));
  if (status == NULL)
    return g_strdup_printf (was_named ? _ ("There is no process %u")
                                      : _ ("Process %u exited during the snapshot"),
                            pid);

  /* A thread's id stands for its process. */
  if (gb_proc_get_field (status, "Tgid") != 0)
    pid = gb_proc_get_field (status, "Tgid");
  if (!g_hash_table_add (seen, GUINT_TO_POINTER (pid)))
    return NULL;

  subject = g_new0 (GbSubject, 1);
  subject->pid = pid;
  subject->status = g_steal_pointer (&status);
  subject->folder = g_strdup_printf ("%s/%u", self->proc, pid);
  if (!find_memory (subject))
    {
      subject_free (subject);
      return was_named ? g_strdup_printf (_ ("Process %u has no memory of its own: it has exited "
                                             "or is a kernel thread"),
                                          pid)
                       : NULL;
    }
  if ((subject->name = gb_proc_dup_name (self->proc, pid)) == NULL)
    subject->name = g_strdup ("Unknown");
  read_mappings (self, subject);
  g_ptr_array_add (self->subjects, subject);
  return NULL;
}

static gboolean
find_subjects (GbSurvey *self, GbProgress *progress, GError **error)
{
  const GbSnapshotOptions *options = self->options;
  g_autoptr (GArray) all = options->n_pids == 0 ? gb_proc_list_ids (self->proc) : NULL;
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  guint n_pids = all != NULL ? all->len : options->n_pids;

  gb_progress_begin (progress, _ ("Reading mappings"));
  for (guint i = 0; i < n_pids && !g_cancellable_is_cancelled (self->cancellable); i++)
    {
      guint32 pid = all != NULL ? g_array_index (all, guint32, i) : options->pids[i];
      g_autofree char *problem = add_subject (self, pid, seen);

      if (problem != NULL && all == NULL && i + 1 == n_pids && self->subjects->len == 0)
        return gb_fail (error, GB_ERROR_UNAVAILABLE, "%s", problem);
      if (problem != NULL)
        gb_tally_warn (self->tally, "%s", problem);
      gb_progress_set (progress, i, n_pids);
    }
  if (all == NULL && self->subjects->len == 0 && !g_cancellable_is_cancelled (self->cancellable))
    return gb_fail (error, GB_ERROR_UNAVAILABLE, _ ("None of the processes can be read"));
  return TRUE;
}

static void
count_subjects (GbSurvey *self, GbProgress *progress)
{
  GbSubject **subjects = (GbSubject **) self->subjects->pdata;
  guint n = self->subjects->len;

  gb_progress_begin (progress, _ ("Counting pages"));
  for (guint i = 0; i < n; i++)
    if (subjects[i]->mappings != NULL)
      gb_survey_find_sharers (self, subjects[i]);

  for (guint i = 0; i < n; i++)
    {
      if (subjects[i]->mappings != NULL && subjects[i]->mappings->len > 0)
        gb_survey_count_process (self, subjects[i]);
      if (subjects[i]->changed && subjects[i]->pid != (guint32) getpid ())
        gb_tally_warn (self->tally,
                       _ ("%s (%u) exited or changed its mappings during the snapshot, so some "
                          "of its pages may be missing"),
                       subjects[i]->name, subjects[i]->pid);
      gb_progress_set (progress, i, n);
    }

  if (self->frames_hidden)
    gb_tally_warn (self->tally, _ ("Page frame numbers need root. Without them, private pages "
                                   "that processes share since a fork are divided by estimate"));
}

static guint64
read_machine_size (const char *proc, GError **error)
{
  g_autofree char *meminfo = gb_proc_read ("%s/meminfo", proc);
  guint64 size = meminfo != NULL ? gb_proc_get_field (meminfo, "MemTotal") : 0;

  if (size == 0)
    gb_fail (error, GB_ERROR_UNAVAILABLE, _ ("Cannot read MemTotal from %s/meminfo: %s"), proc,
             g_strerror (meminfo == NULL ? errno : ENODATA));
  return size;
}

static GBytes *
take (GbSurvey *self, GbProgress *progress, GError **error)
{
  if (!find_subjects (self, progress, error))
    return NULL;
  count_subjects (self, progress);

  if (self->options->n_pids > 0)
    gb_survey_count_closed_processes (self, G_MAXUINT64);
  else
    {
      /* Read again, as near as can be to the page flags that it must agree with. */
      g_autofree char *meminfo = gb_proc_read ("%s/meminfo", self->proc);

      gb_progress_begin (progress, _ ("Counting the kernel's pages"));
      gb_survey_count_machine (self, meminfo != NULL ? meminfo : "");
    }

  if (g_cancellable_set_error_if_cancelled (self->cancellable, error))
    return NULL;
  if (self->tally->total == 0)
    {
      gb_fail (error, GB_ERROR_UNAVAILABLE,
               _ ("The processes exited before their pages were read"));
      return NULL;
    }
  return gb_tally_finish (self->tally);
}

GBytes *
gb_snapshot_take (const GbSnapshotOptions *options, GbProgress *progress, GCancellable *cancellable,
                  GError **error)
{
  const char *proc = options->proc != NULL ? options->proc : "/proc";
  g_autofree char *flags_path = g_build_filename (proc, "kpageflags", NULL);
  guint64 machine_size = 0;

  if (options->n_pids == 0 && (machine_size = read_machine_size (proc, error)) == 0)
    return NULL;

  {
    g_auto (GbSurvey) survey = { .options = options,
                                 .proc = proc,
                                 .cancellable = cancellable,
                                 .tally = gb_tally_new (options->name, machine_size),
                                 .names = gb_strings_new (),
                                 .subjects = g_ptr_array_new_with_free_func (subject_free),
                                 .counted = gb_page_set_new (),
                                 .flags_fd = open (flags_path, O_RDONLY | O_CLOEXEC) };

    return take (&survey, progress, error);
  }
}
