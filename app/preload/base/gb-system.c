/* gb-system.c: system calls, small files and numbers as text. */
#include "preload/base/gb-system.h"

#include "preload/arch/gb-arch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

uint64_t gb_denied;

bool
gb_system_is_among (uint64_t calls, long number)
{
  for (unsigned i = 0; gb_system_calls[i] >= 0; i++)
    if (gb_system_calls[i] == number)
      return calls >> i & 1;
  return false;
}

bool
gb_system_allows (long number)
{
  uint64_t denied = gb_load (&gb_denied) & ~GB_DENY_COUNTER;

  for (unsigned i = 0; denied != 0 && gb_system_calls[i] >= 0; i++)
    if (gb_system_calls[i] == number)
      return !(denied >> i & 1);
  return denied == 0;
}

long
gb_system_call (long number, const long arguments[6])
{
  return gb_system_allows (number) ? gb_arch_system_call (number, arguments) : -ENOSYS;
}

uint64_t
gb_block_signals (void)
{
  /* Blocking a signal that our own instructions raise would make it fatal. */
  uint64_t most = ~(1ul << (SIGSYS - 1) | 1ul << (SIGSEGV - 1) | 1ul << (SIGBUS - 1)), mask = 0;

  gb_syscall (SYS_rt_sigprocmask, SIG_BLOCK, (long) &most, (long) &mask, sizeof mask);
  return mask;
}

void
gb_restore_signals (uint64_t mask)
{
  gb_syscall (SYS_rt_sigprocmask, SIG_SETMASK, (long) &mask, 0, sizeof mask);
}

long
gb_open (const char *path, int flags)
{
  /* A descriptor that could not be closed would stay in the program. */
  if (!gb_system_allows (SYS_close))
    return -ENOSYS;
  return gb_syscall (SYS_openat, AT_FDCWD, (long) path, flags | O_CLOEXEC);
}

size_t
gb_read_file (const char *path, char *buffer, size_t size)
{
  long fd = gb_open (path, O_RDONLY);
  long length = 0;

  if (fd >= 0)
    {
      length = gb_syscall (SYS_read, fd, (long) buffer, size - 1);
      length = length < 0 ? 0 : length;
      gb_syscall (SYS_close, fd);
    }
  buffer[length] = '\0';
  return length;
}

size_t
gb_read_link (const char *path, char *buffer, size_t size)
{
  long length = gb_syscall (SYS_readlinkat, AT_FDCWD, (long) path, (long) buffer, size - 1);

  length = length < 0 ? 0 : length;
  buffer[length] = '\0';
  return length;
}

char *
gb_put_number (char *at, uint64_t number, unsigned base)
{
  char *end = at + 1;

  for (uint64_t rest = number; rest >= base; rest /= base)
    end++;
  *end = '\0';
  for (char *digit = end; digit > at; number /= base)
    *--digit = "0123456789abcdef"[number % base];
  return end;
}

uint64_t
gb_take_number (const char **at, unsigned base)
{
  uint64_t value = 0;

  for (; (**at >= '0' && **at <= '9') || (base == 16 && **at >= 'a' && **at <= 'f'); ++*at)
    value = value * base + (**at <= '9' ? **at - '0' : **at - 'a' + 10);
  return value;
}
