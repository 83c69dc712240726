/* gb-fd-db.c: a SQLite file system whose names are descriptors, as in "7,8" and "7,8-journal". */
#include "store/gb-fd-db-private.h"

#include "base/io/gb-fd.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define VFS_NAME "goldbar-fd"

typedef struct
{
  sqlite3_file base;
  int fd;
} File;

static int
find_fd (const char *name)
{
  char *rest = NULL;
  long fd = strtol (name ?: "", &rest, 10);
  long journal;

  if (*rest != ',')
    return -1;
  journal = strtol (rest + 1, &rest, 10);
  return *rest == '\0' ? fd : g_str_equal (rest, "-journal") ? journal : -1;
}

static int
read_file (sqlite3_file *file, void *data, int length, sqlite3_int64 offset)
{
  gsize n = gb_read_at (((File *) file)->fd, offset, data, length);

  if (n == (gsize) length)
    return SQLITE_OK;
  memset ((char *) data + n, 0, length - n);
  return errno == 0 ? SQLITE_IOERR_SHORT_READ : SQLITE_IOERR_READ;
}

static int
write_file (sqlite3_file *file, const void *data, int length, sqlite3_int64 offset)
{
  if (gb_write_at (((File *) file)->fd, offset, data, length))
    return SQLITE_OK;
  return errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int
truncate_file (sqlite3_file *file, sqlite3_int64 size)
{
  return ftruncate (((File *) file)->fd, size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int
measure_file (sqlite3_file *file, sqlite3_int64 *size)
{
  struct stat status;

  if (fstat (((File *) file)->fd, &status) != 0)
    return SQLITE_IOERR_FSTAT;
  *size = status.st_size;
  return SQLITE_OK;
}

static int
do_nothing (sqlite3_file *file)
{
  return 0;
}

static int
agree (sqlite3_file *file, int level)
{
  return SQLITE_OK;
}

static int
check_lock (sqlite3_file *file, int *is_locked)
{
  *is_locked = FALSE;
  return SQLITE_OK;
}

static int
control_file (sqlite3_file *file, int operation, void *argument)
{
  return SQLITE_NOTFOUND;
}

static int
open_file (sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted)
{
  static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = do_nothing,
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = truncate_file,
    .xSync = agree,
    .xFileSize = measure_file,
    .xLock = agree,
    .xUnlock = agree,
    .xCheckReservedLock = check_lock,
    .xFileControl = control_file,
    .xSectorSize = do_nothing,
    .xDeviceCharacteristics = do_nothing,
  };
  int fd = find_fd (name);

  *(File *) file = (File){ { fd >= 0 ? &methods : NULL }, fd };
  if (granted != NULL)
    *granted = flags;
  return fd >= 0 ? SQLITE_OK : SQLITE_CANTOPEN;
}

/* An empty journal is as good as none. */
static int
delete_file (sqlite3_vfs *vfs, const char *name, int sync)
{
  return g_str_has_suffix (name, "-journal") && ftruncate (find_fd (name), 0) == 0
             ? SQLITE_OK
             : SQLITE_IOERR_DELETE;
}

static int
look_for_file (sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
  struct stat status;

  *exists = fstat (find_fd (name), &status) == 0 && status.st_size > 0;
  return SQLITE_OK;
}

static int
complete_name (sqlite3_vfs *vfs, const char *name, int room, char *whole)
{
  g_strlcpy (whole, name, room);
  return SQLITE_OK;
}

static gpointer
register_vfs (gpointer unused)
{
  static sqlite3_vfs vfs;

  vfs = *sqlite3_vfs_find (NULL);
  vfs.zName = VFS_NAME;
  vfs.szOsFile = sizeof (File);
  vfs.xOpen = open_file;
  vfs.xDelete = delete_file;
  vfs.xAccess = look_for_file;
  vfs.xFullPathname = complete_name;
  sqlite3_vfs_register (&vfs, FALSE);
  return NULL;
}

static sqlite3 *
open_named (const char *name, int flags)
{
  static GOnce once = G_ONCE_INIT;
  sqlite3 *db = NULL;

  g_once (&once, register_vfs, NULL);
  sqlite3_open_v2 (name, &db, flags | SQLITE_OPEN_NOMUTEX, VFS_NAME);
  return db;
}

sqlite3 *
gb_fd_db_open (int fd, int journal)
{
  g_autofree char *name = g_strdup_printf ("%d,%d", fd, journal);

  return open_named (name, journal < 0 ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
}

sqlite3 *
gb_fd_db_open_immutable (int fd)
{
  g_autofree char *uri = g_strdup_printf ("file:%d,-1?immutable=1", fd);

  return open_named (uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
}
