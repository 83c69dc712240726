/* test-binaries.c: files that are kept while a program runs still give their names afterwards. */
#include "lib/gb-test.h"
#include "symbols/elf/gb-elf.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

#define CODE 0x10000

/* Runs @script in the test's folder.  There, `library NAME FILE BUILD-ID` makes a library with one
 * static function. */
static void
run (const char *script)
{
  g_autofree char *whole = g_strconcat ("library () { printf '.text\\n.type %s, %%function\\n%s: "
                                        "nop\\n.size %s, 1\\n' $1 $1 $1 > a.s;"
                                        "cc -g -shared -nostdlib -Wl,-Ttext=" G_STRINGIFY (CODE) ",--build-id=$3 a.s -o $2; };", script, NULL);
  const char *argv[] = { "/bin/sh", "-ec", whole, NULL };
  g_autofree char *folder = gb_test_path (".");
  int status;

  g_assert_true (
      g_spawn_sync (folder, (char **) argv, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL));
  g_assert_cmpint (status, ==, 0);
}

/* Keeps the test's file @name as @path, or as itself, and returns its identity. */
static char *
keep (GbBinaries *binaries, const char *name, const char *path, int root)
{
  g_autofree char *file = gb_test_path (name);
  int fd = open (file, O_RDONLY | O_CLOEXEC);
  guint8 identity[GB_IDENTITY_SIZE];
  gsize length = gb_binaries_keep (binaries, fd, path ? path : file, root, identity);
  GString *hex = g_string_new (NULL);

  g_assert_cmpint (close (fd), ==, 0);
  for (gsize i = 0; i < length; i++)
    g_string_append_printf (hex, "%02x", identity[i]);
  return g_string_free (hex, FALSE);
}

static void
take_name (guint index, const GbName *names, guint n_names, gpointer function)
{
  *(guint32 *) function = names[0].function;
}

static void
assert_name (GbBinaries *binaries, const char *name, const char *identity, const char *expected)
{
  g_autofree char *path = name[0] == '/' ? g_strdup (name) : gb_test_path (name);
  g_autoptr (GbStrings) strings = gb_strings_new ();
  guint32 function = 0;
  GbLookup lookup = { &(guint64){ CODE }, 1, strings, take_name, &function };

  gb_elf_resolve (&(GbElfRequest){ path, identity, .binaries = binaries }, &lookup, NULL);
  g_assert_cmpstr (gb_strings_get (strings, function), ==, expected);
}

/* The two builds have the same code and size, and the same inode. */
static void
test_rewritten (gconstpointer script)
{
  g_autoptr (GbBinaries) binaries = gb_binaries_new ();
  g_autofree char *first = NULL, *second = NULL;

  run (script);
  first = keep (binaries, "a.so", NULL, -1);
  assert_name (NULL, "a.so", first, "one");
  run ("cat b.so > a.so");
  second = keep (binaries, "a.so", NULL, -1);
  assert_name (binaries, "a.so", first, "one");
  assert_name (binaries, "a.so", second, "two");
  assert_name (NULL, "a.so", first, NULL);

  /* Only the build that its path has lost is copied to the cache. */
  gb_binaries_save (binaries);
  run ("rm a.so");
  assert_name (NULL, "a.so", first, "one");
  assert_name (NULL, "a.so", second, NULL);
}

/* Traces hold these, so they may never change.  The CRC-64 is as `xz --list -vv` gives it. */
static void
test_identities (void)
{
  g_autoptr (GbBinaries) binaries = gb_binaries_new ();
  g_autofree char *path = gb_test_path ("expected");
  g_autofree char *id = NULL, *fingerprint = NULL, *none = NULL, *expected = NULL;

  run ("library f a.so 0x0123abcd; library f b.so none; xz -k --check=crc64 b.so;"
       "sum=$(xz --robot --list -vv b.so.xz | awk '$1 == \"block\" { print $11 }');"
       "printf 636f6e74656e7473%s%016x $sum $(wc -c < b.so) > expected");
  g_assert_true (g_file_get_contents (path, &expected, NULL, NULL));
  g_assert_cmpstr (id = keep (binaries, "a.so", NULL, -1), ==, "0123abcd");
  g_assert_cmpstr (fingerprint = keep (binaries, "b.so", NULL, -1), ==, expected);
  g_assert_cmpstr (none = keep (binaries, "a.s", NULL, -1), ==, "");
}

static void
test_unstripped_copy_wins (void)
{
  g_autoptr (GbBinaries) binaries = gb_binaries_new ();

  run ("library f a.so 0x0badf00d; strip a.so -o b.so");
  g_free (keep (binaries, "b.so", "/gone/b.so", -1));
  assert_name (binaries, "/gone/b.so", "0badf00d", NULL);
  g_free (keep (binaries, "a.so", "/gone/a.so", -1));
  g_free (keep (binaries, "b.so", "/gone/b.so", -1));
  assert_name (binaries, "/gone/b.so", "0badf00d", "f");
}

static void
test_symbolic_link (void)
{
  g_autoptr (GbBinaries) binaries = gb_binaries_new ();

  run ("mkdir real; cd real; library f f.debug 0xfeedface; strip f.debug -o b.so;"
       "objcopy --add-gnu-debuglink=f.debug b.so; ln -s real/b.so ../a.so");
  g_free (keep (binaries, "a.so", NULL, -1));
  assert_name (binaries, "a.so", "feedface", "f");
}

/* The link by build id is absolute, so it must be followed inside the root. */
static void
test_container (void)
{
  g_autoptr (GbBinaries) binaries = gb_binaries_new ();
  g_autofree char *folder = gb_test_path ("root");
  g_autofree char *linked = NULL;
  int root;

  run ("mkdir -p root/app root/usr/lib/debug/.build-id/12;"
       "library linked root/app/a.debug none; strip root/app/a.debug -o root/app/a.so;"
       "objcopy --add-gnu-debuglink=root/app/a.debug root/app/a.so;"
       "library packaged root/b.debug 0x12345678; strip root/b.debug -o root/app/b.so;"
       "ln -s /b.debug root/usr/lib/debug/.build-id/12/345678.debug");
  root = open (folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  linked = keep (binaries, "root/app/a.so", "/app/a.so", root);
  g_free (keep (binaries, "root/app/b.so", "/app/b.so", root));
  close (root);
  run ("rm -r root");
  assert_name (binaries, "/app/a.so", linked, "linked");
  assert_name (binaries, "/app/b.so", "12345678", "packaged");
  assert_name (NULL, "/app/b.so", "12345678", NULL);
  gb_binaries_save (binaries);
  assert_name (NULL, "/app/a.so", linked, "linked");
  assert_name (NULL, "/app/b.so", "12345678", "packaged");
}

static void
test_large_file_is_held (void)
{
  g_autoptr (GbBinaries) binaries = gb_binaries_new ();

  run ("library f a.so 0xbbbbbb01; library g b.so 0xbbbbbb02; truncate -s 9M a.so b.so;"
       "library h c.so 0xbbbbbb03");
  g_free (keep (binaries, "a.so", NULL, -1));
  g_free (keep (binaries, "b.so", NULL, -1));
  run ("rm a.so; cat c.so > b.so");
  assert_name (binaries, "a.so", "bbbbbb01", "f");
  assert_name (binaries, "b.so", "bbbbbb02", NULL);
}

/* A mount namespace of its own keeps the mount from the rest of the machine. */
static void
test_mount_is_not_kept_busy (void)
{
  g_autofree char *folder = gb_test_path ("mount");
  g_autoptr (GbBinaries) binaries = NULL;

  if (unshare (CLONE_NEWNS) != 0 || mount ("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
    {
      g_test_skip ("Mounting needs root");
      return;
    }
  binaries = gb_binaries_new ();
  run ("mkdir mount");
  g_assert_no_errno (mount ("none", folder, "tmpfs", 0, NULL));
  run ("library f mount/a.so 0xcccccc01; truncate -s 9M mount/a.so");
  g_free (keep (binaries, "mount/a.so", NULL, -1));
  g_assert_no_errno (umount (folder));
  assert_name (binaries, "mount/a.so", "cccccc01", "f");
}

#define N_THREADS 4
#define N_FILES 100

static gpointer
keep_all (gpointer binaries)
{
  GPtrArray *identities = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < N_FILES; i++)
    {
      g_autofree char *name = g_strdup_printf ("%u.so", i);

      g_ptr_array_add (identities, keep (binaries, name, NULL, -1));
    }
  return identities;
}

static void
test_more_files_than_descriptors (void)
{
  g_autoptr (GbBinaries) binaries = NULL;
  GThread *threads[N_THREADS];
  GPtrArray *identities[N_THREADS];
  struct rlimit old;

  run ("library f a.so none; for i in $(seq 0 99); do (cat a.so; echo $i) > $i.so; done");
  getrlimit (RLIMIT_NOFILE, &old);
  setrlimit (RLIMIT_NOFILE, &(struct rlimit){ N_FILES / 2, old.rlim_max });
  binaries = gb_binaries_new ();
  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("keep", keep_all, binaries);
  for (guint i = 0; i < N_THREADS; i++)
    identities[i] = g_thread_join (threads[i]);
  run ("rm *.so");
  for (guint i = 0; i < N_FILES; i++)
    assert_name (binaries, "gone.so", identities[i % N_THREADS]->pdata[i], "f");
  for (guint i = 0; i < N_THREADS; i++)
    g_ptr_array_unref (identities[i]);
  setrlimit (RLIMIT_NOFILE, &old);
}

static void
test_no_identity (void)
{
  g_autofree char *path = gb_test_path ("a.so");
  g_autoptr (GbStrings) strings = gb_strings_new ();
  g_autoptr (GError) error = NULL;
  guint32 function = 0;
  GbLookup lookup = { &(guint64){ CODE }, 1, strings, take_name, &function };
  GbElfRequest request = { path, .recorded = g_get_real_time () - 3 * G_USEC_PER_SEC };

  run ("library f a.so none; touch -d 2001-01-01 a.so");
  g_assert_false (gb_elf_resolve (&request, &lookup, &error));
  g_assert_nonnull (strstr (error->message, "changed since it was recorded"));
  request.recorded = g_get_real_time ();
  g_assert_true (gb_elf_resolve (&request, &lookup, NULL));
  g_assert_cmpstr (gb_strings_get (strings, function), ==, "f");
}

int
main (int argc, char **argv)
{
  gb_test_init (&argc, &argv);
  g_test_add_data_func ("/binaries/rewritten/build-id",
                        "library one a.so 0xaaaaaa01; library two b.so 0xaaaaaa02", test_rewritten);
  g_test_add_data_func ("/binaries/rewritten/fingerprint",
                        "library one a.so none; library two b.so none", test_rewritten);
  g_test_add_func ("/binaries/identities", test_identities);
  g_test_add_func ("/binaries/unstripped-copy-wins", test_unstripped_copy_wins);
  g_test_add_func ("/binaries/symbolic-link", test_symbolic_link);
  g_test_add_func ("/binaries/container", test_container);
  g_test_add_func ("/binaries/more-files-than-descriptors", test_more_files_than_descriptors);
  g_test_add_func ("/binaries/large-file-is-held", test_large_file_is_held);
  g_test_add_func ("/binaries/mount-is-not-kept-busy", test_mount_is_not_kept_busy);
  g_test_add_func ("/binaries/no-identity", test_no_identity);
  return g_test_run ();
}
