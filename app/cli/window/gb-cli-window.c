/* gb-cli-window.c: goldbar-gui is looked for beside goldbar, then along PATH. */
#include "cli/window/gb-cli-window.h"

#include "base/gb-program.h"

static gboolean
has_display (void)
{
  static const char *const names[] = { "DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET",
                                       "BROADWAY_DISPLAY" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (*(g_getenv (names[i]) ?: "") != '\0')
      return TRUE;
  return FALSE;
}

char *
gb_cli_find_window (GError **error)
{
  g_autofree char *sibling = gb_program_dup_sibling ("goldbar-gui");
  char *program = NULL;

  if (!has_display ())
    gb_fail (error, GB_ERROR_UNAVAILABLE,
             _ ("There is no display to open a window on: neither DISPLAY nor "
                "WAYLAND_DISPLAY is set. `goldbar table TRACE TABLE` and `goldbar graph` "
                "need none; see `goldbar --help`"));
  else if (!(program = g_find_program_in_path (sibling) ?: g_find_program_in_path ("goldbar-gui")))
    gb_fail (error, GB_ERROR_UNAVAILABLE,
             _ ("The window program goldbar-gui is neither beside goldbar nor on PATH. "
                "Goldbar may have been built with -Dgui=false"));
  return program;
}
