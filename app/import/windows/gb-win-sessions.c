/* gb-win-sessions.c: strangers and parts among the files of an archive. */
#include "import/windows/gb-win-sessions.h"

#define BOOT_TOLERANCE 100000000 /* ten seconds of a FILETIME */

/* Seconds between sessions.  One that only names things may be started after the rest has ended. */
#define SLACK 1
#define NAMING_SLACK 60

static const char *
get_name (const GbWinSession *session)
{
  return session->name ?: "?";
}

static gboolean
ran_together (const GbWinSession *a, const GbWinSession *b, guint64 rate)
{
  __int128 apart = (__int128) MAX (a->start, b->start) - MIN (a->end, b->end);
  guint slack = a->has_activity && b->has_activity ? SLACK : NAMING_SLACK;

  return !a->is_undated && !b->is_undated
         && (a->boot == 0 || b->boot == 0 || ABS (a->boot - b->boot) <= BOOT_TOLERANCE)
         && apart <= (__int128) slack * rate;
}

void
gb_win_sessions_drop_strangers (GPtrArray *sessions, guint64 rate, GbWriter *writer)
{
  const GbWinSession *first = sessions->pdata[0];
  gboolean has_activity = FALSE;
  guint n_kept = 1;

  for (guint m = 0; m < n_kept; m++)
    {
      const GbWinSession *member = sessions->pdata[m];

      /* Its wide slack must not bridge two recordings. */
      for (guint i = n_kept; i < sessions->len && (member->has_activity || !has_activity); i++)
        if (ran_together (member, sessions->pdata[i], rate))
          {
            GbWinSession *session = g_ptr_array_steal_index (sessions, i);

            has_activity |= session->has_activity;
            g_ptr_array_insert (sessions, (int) n_kept++, session);
          }
      has_activity |= member->has_activity;
    }
  for (guint i = n_kept; i < sessions->len; i++)
    {
      const GbWinSession *session = sessions->pdata[i];

      gb_writer_warn (writer, 0,
                      session->is_undated || first->is_undated
                          ? _ ("%s was left out, since it or %s does not say when it starts")
                          : _ ("%s was not recorded together with %s, and was left out"),
                      get_name (session), get_name (first));
    }
  g_ptr_array_set_size (sessions, (int) n_kept);
}

void
gb_win_sessions_drop_parts (GPtrArray *sessions, GbWinPartTest is_part_of, gpointer user_data,
                            GbWriter *writer)
{
  for (guint p = sessions->len; p-- > 0;)
    for (guint w = 0; w < sessions->len; w++)
      {
        GbWinSession *part = sessions->pdata[p], *whole = sessions->pdata[w];

        if (p == w || part->n_records > whole->n_records || !is_part_of (part, whole, user_data))
          continue;
        gb_writer_warn (writer, 0, _ ("The events of %s are also in %s, and count once"),
                        get_name (part), get_name (whole));
        g_ptr_array_remove_index (sessions, p);
        break;
      }
}

void
gb_win_sessions_list (GPtrArray *sessions, GbWriter *writer)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < sessions->len; i++)
    g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", get_name (sessions->pdata[i]));
  if (((const GbWinSession *) sessions->pdata[0])->name != NULL)
    gb_writer_set_property (writer, "archive_member", names->str);
}
