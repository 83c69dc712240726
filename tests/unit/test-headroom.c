/* test-headroom.c: how much memory the process may have. */
#include "lib/gb-test.h"

#include "base/io/gb-headroom.h"

static void
write_file (const char *name, const char *text)
{
  g_autofree char *path = gb_test_path (name);
  g_autofree char *folder = g_path_get_dirname (path);

  g_assert_cmpint (g_mkdir_with_parents (folder, 0700), ==, 0);
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
}

static void
test_control_groups (void)
{
  g_autofree char *root = gb_test_path ("");
  guint64 machine = gb_headroom_find_limit (root);

  g_assert_cmpuint (machine, >, 64 << 20);
  g_assert_cmpuint (machine, <, G_MAXUINT64);

  write_file ("proc/self/cgroup", "4:memory:/old\n0::/user/job\n");
  write_file ("sys/fs/cgroup/user/job/memory.max", "max\n");
  g_assert_cmpuint (gb_headroom_find_limit (root), ==, machine);
  write_file ("sys/fs/cgroup/user/memory.max", "3000\n");
  write_file ("sys/fs/cgroup/other/memory.max", "5\n");
  g_assert_cmpuint (gb_headroom_find_limit (root), ==, 3000);
  write_file ("sys/fs/cgroup/memory.max", "2000\n");
  g_assert_cmpuint (gb_headroom_find_limit (root), ==, 2000);
  write_file ("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "1000\n");
  g_assert_cmpuint (gb_headroom_find_limit (root), ==, 1000);
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_func ("/headroom/control-groups", test_control_groups);
  return g_test_run ();
}
