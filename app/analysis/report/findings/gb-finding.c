/* gb-finding.c: one thing worth knowing about a trace. */
#include "analysis/report/findings/gb-finding.h"

void
gb_finding_free (GbFinding *self)
{
  for (guint i = 0; i < self->culprits->len; i++)
    {
      g_autofree GbCulprit *culprit = self->culprits->pdata[i];

      g_free (culprit->blame);
      g_free (culprit->blame_line);
      g_free (culprit->amount);
      g_free (culprit->name);
      g_free (culprit->place);
      g_free (culprit->remark);
      g_clear_pointer (&culprit->view, gb_view_free);
    }
  g_ptr_array_unref (self->culprits);
  g_free (self->title);
  g_free (self->headline);
  g_clear_pointer (&self->view, gb_view_free);
  g_free (self);
}
