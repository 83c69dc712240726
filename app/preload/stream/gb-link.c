/* gb-link.c: finds and maps the file that is shared with the launcher. */
#include "preload/stream/gb-link.h"

#include "preload/arch/gb-arch.h"
#include "preload/base/gb-glibc.h"
#include "preload/base/gb-startup.h"
#include "preload/base/gb-system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define WIDEST_WINDOW ((size_t) 1 << 40)

GbLink gb_link;

/* A child inherits these mappings. */
static GbExtentHead *extents[GB_MAX_EXTENTS];
static uint8_t *window;
static size_t window_size;
static void *retired[1 + GB_MAX_EXTENTS];
static size_t n_retired;

static long
test_path (const char *path)
{
  struct stat status;
  long result = gb_syscall (SYS_newfstatat, AT_FDCWD, (long) path, (long) &status);

  if (result == 0 && (status.st_ino != gb_link.invitation.inode || !S_ISREG (status.st_mode)))
    return -ENOENT;
  /* This goes by the real user and no capability, as things will stand after an exec. */
  return result != 0 ? result : gb_syscall (SYS_faccessat, AT_FDCWD, (long) path, R_OK | W_OK);
}

/* The file's own name may have gone, and the launcher's /proc may be out of sight. */
static long
find_path (char spare[64], const char **path)
{
  long result = test_path (*path = gb_link.path);
  char *at;

  if (result == 0)
    return 0;
  at = gb_put_number (stpcpy (spare, "/proc/"), gb_link.invitation.launcher, 10);
  gb_put_number (stpcpy (at, "/fd/"), gb_link.invitation.fd, 10);
  return test_path (*path = spare) == 0 ? 0 : result;
}

long
gb_link_test_access (void)
{
  char spare[64];
  const char *path;

  return find_path (spare, &path);
}

static long
map_by_name (uint64_t offset, size_t size)
{
  char spare[64];
  const char *path;
  long fd = find_path (spare, &path);
  long start;

  if (fd < 0 || (fd = gb_open (path, O_RDWR)) < 0)
    return fd;
  start = gb_syscall (SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
  gb_syscall (SYS_close, fd);
  return start;
}

static bool
read_invitation (void)
{
  const char *path = gb_startup_get_variable (GB_CAPTURE_VARIABLE "=");
  const char *text = gb_startup_get_variable (GB_RECORDING_VARIABLE "=");
  uint64_t numbers[sizeof (GbInvitation) / 8];

  if (path == NULL || text == NULL || strlen (path) >= sizeof gb_link.path)
    return false;
  stpcpy (gb_link.path, path);
  for (size_t i = 0; i < GB_COUNT (numbers); i++)
    {
      numbers[i] = gb_take_number (&text, 16);
      if (*text++ != '.')
        return false;
    }
  memcpy (&gb_link.invitation, numbers, sizeof numbers);
  gb_denied = gb_link.invitation.denied;
  return true;
}

void
gb_link_write_invitation (char *text, int lent)
{
  GbInvitation invitation = gb_link.invitation;
  uint64_t numbers[sizeof (GbInvitation) / 8];

  invitation.denied = gb_denied;
  invitation.lent = lent + 1;
  memcpy (numbers, &invitation, sizeof numbers);
  for (size_t i = 0; i < GB_COUNT (numbers); i++)
    text = stpcpy (gb_put_number (text, numbers[i], 16), ".");
}

static bool
use_control (long start)
{
  GbControl *control = (GbControl *) start;

  if (gb_failed (start))
    return false;
  if (control->cookie != gb_link.invitation.cookie || control->layout != GB_CONTROL_LAYOUT)
    {
      gb_syscall (SYS_munmap, start, GB_CONTROL_SIZE);
      return false;
    }
  gb_link.control = control;
  gb_link.flags = control->header.flags;
  gb_link.is_open = true;
  return true;
}

/* The environment outlives the descriptor, so its number may be another file's by now. */
static long
map_control (void)
{
  long fd = (long) gb_link.invitation.lent - 1, start;
  struct stat status;

  if (fd < 0 || gb_syscall (SYS_newfstatat, fd, (long) "", (long) &status, AT_EMPTY_PATH) != 0
      || status.st_ino != gb_link.invitation.inode || !S_ISREG (status.st_mode))
    return map_by_name (0, GB_CONTROL_SIZE);
  start = gb_syscall (SYS_mmap, 0, GB_CONTROL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  gb_syscall (SYS_close, fd);
  return start;
}

bool
gb_link_open (void)
{
  return read_invitation () && use_control (map_control ());
}

bool
gb_link_adopt (int fd, const GbInvitation *invitation, const char *path)
{
  for (size_t i = 0; i < GB_MAX_EXTENTS && extents[i] != NULL; i++)
    extents[i] = NULL;
  window = NULL;
  window_size = 0;
  gb_link.invitation = *invitation;
  gb_link.number = gb_link.pid = gb_link.pid_namespace = 0;
  gb_denied |= invitation->denied;
  stpcpy (gb_link.path, path);
  return use_control (
      gb_syscall (SYS_mmap, 0, GB_CONTROL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

void *
gb_link_list_retired (size_t index, size_t *size)
{
  *size = index == 0 ? GB_CONTROL_SIZE : GB_EXTENT_SIZE;
  return index < n_retired ? retired[index] : NULL;
}

void
gb_link_close (void)
{
  size_t size;
  void *start;

  for (size_t i = 0; (start = gb_link_list_retired (i, &size)) != NULL; i++)
    gb_syscall (SYS_munmap, (long) start, size);
  retired[0] = gb_link.control;
  for (n_retired = 1; n_retired <= GB_MAX_EXTENTS && extents[n_retired - 1] != NULL; n_retired++)
    retired[n_retired] = extents[n_retired - 1];
  for (size_t i = 0; (start = gb_link_list_retired (i, &size)) != NULL; i++)
    gb_syscall (SYS_mmap, (long) start, size, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  gb_link.is_open = false;
  gb_link.member = NULL;
}

/* The program may have changed its root or dropped its rights.  But mremap() of no bytes makes a
 * second, longer view of the file that a mapping came from. */
static long
map_from_start (size_t size)
{
  return gb_syscall (SYS_mremap, (long) gb_link.control, 0, size, MREMAP_MAYMOVE);
}

static long
map_extent (uint64_t offset)
{
  long start;

  if (offset + GB_EXTENT_SIZE <= window_size)
    return (long) window + offset;
  if (gb_failed (start = map_from_start (offset + GB_EXTENT_SIZE)))
    return map_by_name (offset, GB_EXTENT_SIZE);
  gb_syscall (SYS_munmap, start, offset);
  return start + offset;
}

GbExtentHead *
gb_link_peek_extent (uint32_t index)
{
  return gb_load (&extents[index]);
}

GbExtentHead *
gb_link_get_extent (uint32_t index)
{
  long start;

  if (gb_link_peek_extent (index) != NULL)
    return extents[index];
  if (gb_failed (start = map_extent (gb_link.control->extents[index])))
    {
      gb_control_end (gb_link.control, GB_CAPTURE_WRITE_FAILED, -start, gb_glibc_get_time ());
      return NULL;
    }
  gb_syscall (SYS_madvise, start, GB_EXTENT_SIZE, MADV_RANDOM);
  if (!gb_swap_if (&extents[index], NULL, (GbExtentHead *) start)
      && start - (uintptr_t) window >= window_size)
    gb_syscall (SYS_munmap, start, GB_EXTENT_SIZE);
  return extents[index];
}

void
gb_link_map_ahead (void)
{
  for (size_t size = WIDEST_WINDOW; window == NULL && size > GB_EXTENT_SIZE; size /= 8)
    {
      long start = map_from_start (size);

      if (gb_failed (start))
        continue;
      gb_syscall (SYS_madvise, start, size, MADV_RANDOM);
      window = (uint8_t *) start;
      gb_store (&window_size, size);
    }
}

void *
gb_link_get_window (size_t *size)
{
  *size = window_size;
  return window;
}

void
gb_link_ring (void)
{
  gb_add (&gb_link.control->bell, 1);
  gb_syscall (SYS_futex, (long) &gb_link.control->bell, FUTEX_WAKE, 1);
}

bool
gb_link_check (void)
{
  GbControl *control = gb_link.control;

  if (gb_load ((uint32_t *) &control->launcher) & FUTEX_OWNER_DIED)
    gb_control_end (control, GB_CAPTURE_ORPHANED, 0, gb_glibc_get_time ());
  return gb_load (&control->wanted) != 0;
}

bool
gb_link_wait (uint32_t *word, uint32_t value)
{
  struct timespec patience = { 0, 50000000 };

  if (gb_syscall (SYS_futex, (long) word, FUTEX_WAIT, value, (long) &patience) == -ENOSYS
      && gb_syscall (SYS_sched_yield, 0) != 0)
    for (int i = 0; i < 1000 && gb_load (word) == value; i++)
      gb_arch_relax ();
  return gb_link_check ();
}

void
gb_link_count_own_resident (size_t bytes)
{
  if (gb_link.member != NULL)
    gb_add (&gb_link.member->own_resident, bytes);
}
