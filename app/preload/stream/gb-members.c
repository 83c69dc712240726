/* gb-members.c: the table of processes.  Each extent's head holds a part of it. */
#include "preload/stream/gb-members.h"

#include "preload/base/gb-system.h"
#include "preload/stream/gb-buffers.h"
#include "preload/stream/gb-link.h"

#include <fcntl.h>
#include <sys/stat.h>

static uint32_t
count_extents (void)
{
  return GB_LEAST (gb_load (&gb_link.control->n_extents), GB_MAX_EXTENTS);
}

static GbMember *
try_to_take (uint32_t number)
{
  GbExtentHead *head;

  for (uint32_t i = 0; i < count_extents () && (head = gb_link_get_extent (i)) != NULL; i++)
    for (GbMember *member = head->members; member < head->members + GB_EXTENT_MEMBERS; member++)
      if (gb_load (&member->process) == 0 && gb_swap_if (&member->process, 0, number))
        return member;
  return NULL;
}

static GbMember *
take (uint32_t number)
{
  for (;;)
    {
      uint32_t freed = gb_load (&gb_link.control->freed);
      GbMember *member = try_to_take (number);

      if (member != NULL)
        return member;
      gb_link_ring ();
      if (!gb_link_wait (&gb_link.control->freed, freed))
        return NULL;
    }
}

static uint32_t
find_pid_namespace (void)
{
  struct stat status;

  return gb_syscall (SYS_newfstatat, AT_FDCWD, (long) "/proc/self/ns/pid", (long) &status) == 0
             ? status.st_ino
             : 0;
}

static bool
shares_pids_with_launcher (void)
{
  return gb_link.pid_namespace != 0 && gb_link.pid_namespace == gb_link.control->pid_namespace;
}

/* Only the launcher can tell what a process in a container is called outside it. */
static uint32_t
ask_for_pid (uint32_t forked_by, uint32_t parent)
{
  GbHeldBuffer held = { 0 };
  GbPetition *petition = gb_petition_open (&held, GB_PETITION_PID, "");

  if (petition != NULL)
    {
      petition->address = (uintptr_t) &gb_link.number;
      petition->parent = forked_by;
      if (gb_petition_send (&held) && petition->header.pid != 0)
        {
          gb_link.pid = petition->header.pid;
          parent = petition->parent;
          if (gb_link.pid_namespace == 0)
            gb_link.pid_namespace = petition->address;
        }
      else
        gb_link.pid_namespace = 0;
    }
  gb_petition_close (&held);
  return parent;
}

/* Only the process itself can tell this in time: after an exec, the pid is the same. */
static GbLeftoverMap
find_leftover_map (void)
{
  char path[48] = "/tmp/perf-";
  unsigned char tail[GB_LEFTOVER_TAIL];
  GbLeftoverMap leftover = { 0 };
  struct stat file;
  long fd;

  memcpy (gb_put_number (path + strlen (path), gb_link.inner_pid, 10), ".map", sizeof ".map");
  if ((fd = gb_open (path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)) < 0)
    return leftover;
  if (gb_syscall (SYS_newfstatat, fd, (long) "", (long) &file, AT_EMPTY_PATH) == 0
      && S_ISREG (file.st_mode))
    {
      long length = GB_LEAST (file.st_size, GB_LEFTOVER_TAIL);

      length = gb_syscall (SYS_pread64, fd, (long) tail, length, file.st_size - length);
      leftover =
          (GbLeftoverMap){ file.st_size, file.st_mtim.tv_sec * 1000000000ull + file.st_mtim.tv_nsec,
                           gb_leftover_hash (tail, length) };
    }
  gb_syscall (SYS_close, fd);
  return leftover;
}

uint32_t
gb_members_join (uint32_t number)
{
  long pid = gb_syscall (SYS_getpid, 0), parent = gb_syscall (SYS_getppid, 0);
  uint32_t forked_by = gb_link.pid;
  GbMember *member;

  gb_link.member = NULL;
  gb_link.number = number;
  gb_link.pid = gb_link.inner_pid = pid > 0 ? pid : 0;
  parent = parent > 0 ? parent : 0;
  /* With no /proc to ask: the first child in a namespace is one that cannot see its parent. */
  gb_link.pid_namespace = find_pid_namespace () ?: parent != 0 ? gb_link.pid_namespace : 0;
  if (!shares_pids_with_launcher () || pid <= 0)
    parent = ask_for_pid (forked_by, parent);

  /* With no namespace known the pid may be a stranger's, so the launcher must not watch it. */
  if (gb_link.pid_namespace != 0 && (member = take (number)) != NULL)
    {
      member->inner_pid = gb_link.inner_pid;
      member->pid_namespace = gb_link.pid_namespace;
      member->leftover = find_leftover_map ();
      gb_store (&member->pid, gb_link.pid);
      gb_link.member = member;
      gb_link_ring ();
    }
  return parent;
}

void
gb_members_expect (uint32_t pid)
{
  GbMember *member = shares_pids_with_launcher () ? try_to_take (GB_MEMBER_EXPECTED) : NULL;

  if (member != NULL)
    gb_store (&member->pid, pid);
}

void
gb_members_find (uint32_t pid, void (*func) (uint32_t number))
{
  bool is_outside = shares_pids_with_launcher ();
  GbExtentHead *head;

  for (uint32_t i = 0; i < count_extents () && (head = gb_link_get_extent (i)) != NULL; i++)
    for (GbMember *member = head->members; member < head->members + GB_EXTENT_MEMBERS; member++)
      {
        uint32_t number = gb_load (&member->process);
        bool matches = is_outside ? gb_load (&member->pid) == pid
                                  : gb_load (&member->pid) != 0 && member->inner_pid == pid
                                        && member->pid_namespace == gb_link.pid_namespace;

        if (matches && number != 0 && number != GB_MEMBER_EXPECTED
            && gb_load (&member->process) == number)
          func (number);
      }
}
