/* gb-test.c: what the C tests share. */
#include "lib/gb-test.h"

#include "document/gb-document.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void
gb_test_init (int *argc, char ***argv)
{
  static char *arguments[64];
  char **list = arguments;
  int count = MIN (*argc, (int) G_N_ELEMENTS (arguments) - 2);

  /* A later --seed on the command line wins. */
  arguments[0] = (*argv)[0];
  arguments[1] = "--seed=R02S00000001000000020000000300000004";
  memcpy (arguments + 2, *argv + 1, (count - 1) * sizeof (char *));
  count++;
  g_test_init (&count, &list, G_TEST_OPTION_ISOLATE_DIRS, NULL);
}

char *
gb_test_path (const char *name)
{
  g_assert_cmpint (g_mkdir_with_parents (g_get_user_data_dir (), 0700), ==, 0);
  return g_build_filename (g_get_user_data_dir (), name, NULL);
}

char *
gb_test_write_file (const char *name, const char *text)
{
  char *path = gb_test_path (name);

  /* GLib 2.74 does not truncate a file that it writes in place. */
  unlink (path);
  g_assert_true (g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  return path;
}

gboolean
gb_test_convert (const char *path, const char *output, GbProgress *progress,
                 GCancellable *cancellable, GError **error)
{
  g_autoptr (GbDocument) document =
      gb_document_begin_convert (path, output, NULL, progress, cancellable, error);

  return document != NULL && gb_document_end_convert (document, cancellable, error);
}

GbCaptureFile *
gb_test_begin_capture (const char *path)
{
  int fd = open (path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  GbCaptureFile *file = gb_capture_file_new_for_fd (fd, path, sizeof (GbCaptureHeader), NULL);

  g_assert_nonnull (file);
  return file;
}

void
gb_test_end_capture (GbCaptureFile *file, const char *path)
{
  int fd = open (path, O_RDWR | O_CLOEXEC);
  GbCaptureHeader header;

  g_assert_true (gb_capture_file_flush (file, NULL));
  g_assert_cmpint (pread (fd, &header, sizeof header, 0), ==, sizeof header);
  header.final_size = gb_capture_file_get_size (file);
  header.ending = GB_CAPTURE_COMPLETE;
  g_assert_cmpint (pwrite (fd, &header, sizeof header, 0), ==, sizeof header);
  close (fd);
}
