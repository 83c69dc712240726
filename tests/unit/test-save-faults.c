/* test-save-faults.c: presets and view state when a save stops at each of its bytes.
 *
 * A child saves under a limit on the size of files.  At the limit it is either killed, or its
 * write fails as on a full disk.
 */
#include "lib/gb-test.h"

#include "document/gb-document.h"
#include "document/options/gb-presets.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEAP gb_table_find ("heap", NULL)
#define STEP 7
#define LARGEST 4096

typedef gboolean (*SaveFunc) (gpointer data, int number);

static void
die (int number)
{
  raise (SIGKILL);
}

/* TRUE if the child lived and @save said that it had worked. */
static gboolean
save_with_room (SaveFunc save, gpointer data, rlim_t room, gboolean kills)
{
  pid_t child = fork ();
  int status;

  g_assert_no_errno (child);
  if (child == 0)
    {
      signal (SIGXFSZ, kills ? die : SIG_IGN);
      setrlimit (RLIMIT_FSIZE, &(struct rlimit){ room, room });
      _exit (save (data, 2) ? 0 : 1);
    }
  g_assert_cmpint (waitpid (child, &status, 0), ==, child);
  g_assert_true (WIFEXITED (status) || (kills && WTERMSIG (status) == SIGKILL));
  return status == 0;
}

static gboolean
save_preset (gpointer data, int number)
{
  GbView *view = data;

  view->limit = number;
  return gb_presets_save (view, NULL);
}

static void
test_presets (gconstpointer kills)
{
  g_autoptr (GbView) view = gb_presets_find (HEAP, NULL, NULL);
  gboolean saved = FALSE;
  rlim_t room;

  g_free (view->name);
  view->name = g_strdup ("Mine");
  g_assert_true (save_preset (view, 1));
  for (room = 0; !saved && room < LARGEST; room += STEP)
    {
      g_autoptr (GbView) found = NULL;

      saved = save_with_room (save_preset, view, room, kills != NULL);
      found = gb_presets_find (HEAP, "Mine", NULL);
      g_assert_nonnull (found);
      g_assert_cmpuint (found->limit, ==, saved ? 2 : 1);
    }
  g_assert_true (saved && room > (rlim_t) 10 * STEP);
}

static gboolean
save_state (gpointer document, int number)
{
  g_autoptr (GKeyFile) state = g_key_file_new ();

  g_key_file_set_integer (state, "Window", "Tab", number);
  gb_document_save_state (document, state);
  return TRUE;
}

static void
test_state (gconstpointer kills)
{
  g_autofree char *path = gb_test_path ("trace.txt");
  g_autoptr (GbDocument) document = NULL;
  int tab = 1;
  rlim_t room;

  g_assert_true (g_file_set_contents (
      path, "HeapAlloc, 9, a.exe (1), 2, 0x10, 0x100, 0x40, LOWFRAG\n", -1, NULL));
  document = gb_document_open (path, NULL, NULL, NULL);
  g_assert_nonnull (document);
  save_state (document, 1);
  for (room = 0; tab == 1 && room < LARGEST; room += STEP)
    {
      g_autoptr (GKeyFile) state = NULL;

      save_with_room (save_state, document, room, kills != NULL);
      state = gb_document_load_state (document);
      tab = g_key_file_get_integer (state, "Window", "Tab", NULL);
    }
  g_assert_cmpint (tab, ==, 2);
  g_assert_cmpuint (room, >, (rlim_t) 5 * STEP);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_data_func ("/save-faults/presets/killed", "kills", test_presets);
  g_test_add_data_func ("/save-faults/presets/full-disk", NULL, test_presets);
  g_test_add_data_func ("/save-faults/state/killed", "kills", test_state);
  g_test_add_data_func ("/save-faults/state/full-disk", NULL, test_state);
  return g_test_run ();
}
