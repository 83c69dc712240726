/* gb-record-signals.c: a signal does not say whether it was sent to a group.  So a second process
 * in the group, the witness, keeps signals pending and tells whether it got the same one. */
#include "cli/record/gb-record-signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const int numbers[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGALRM, SIGUSR1, SIGUSR2 };
static struct sigaction old_actions[G_N_ELEMENTS (numbers)];
static GbRecorder *recorder;
static pid_t witness;
static int witness_socket = -1;

static G_NORETURN void
testify (int socket)
{
  const struct timespec patience = { 0, 20000000 };
  char number;

  /* Another name keeps it from being signalled along with goldbar by name. */
  prctl (PR_SET_NAME, "signal-witness");
  dup2 (socket, 0);
  closefrom (1);
  while (read (0, &number, 1) == 1)
    {
      sigset_t set;

      sigemptyset (&set);
      sigaddset (&set, number);
      number = (char) (sigtimedwait (&set, NULL, &patience) > 0);
      send (0, &number, 1, MSG_NOSIGNAL);
    }
  _exit (0);
}

static void
start_witness (void)
{
  sigset_t all, mask;
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return;
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &mask);
  /* With no exit signal, it is not among the children that --wait-children waits for. */
  if ((witness = syscall (SYS_clone, 0, 0, 0, 0, 0)) == 0)
    testify (ends[1]);
  pthread_sigmask (SIG_SETMASK, &mask, NULL);
  close (ends[1]);
  witness_socket = ends[0];
}

/* Handlers on two threads take turns, or each might get the other's answer. */
static gboolean
ask_witness (int number)
{
  static int is_asked;
  char answer = (char) number;
  gboolean has_answered;

  while (!g_atomic_int_compare_and_exchange (&is_asked, FALSE, TRUE))
    nanosleep (&(struct timespec){ 0, 1000000 }, NULL);
  has_answered = send (witness_socket, &answer, 1, MSG_NOSIGNAL) == 1
                 && recv (witness_socket, &answer, 1, 0) == 1;
  g_atomic_int_set (&is_asked, FALSE);
  return has_answered && answer;
}

static void
handle (int number)
{
  int saved = errno;
  gboolean to_group = ask_witness (number);

  if (number != SIGUSR1 && number != SIGUSR2)
    (to_group ? gb_recorder_share_signal : gb_recorder_send_signal) (recorder, number);
  else if (!to_group)
    gb_recorder_set_paused (recorder, number == SIGUSR1);
  errno = saved;
}

void
gb_record_signals_begin (GbRecorder *new_recorder)
{
  struct sigaction action = { .sa_handler = handle, .sa_flags = SA_RESTART };

  recorder = new_recorder;
  start_witness ();
  sigfillset (&action.sa_mask);
  /* What is ignored stays so, because the program inherits that. */
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (sigaction (numbers[i], NULL, &old_actions[i]) == 0 && old_actions[i].sa_handler != SIG_IGN)
      sigaction (numbers[i], &action, NULL);
}

void
gb_record_signals_end (void (*next) (int))
{
  struct sigaction action = { .sa_handler = next, .sa_flags = SA_RESTART };

  sigfillset (&action.sa_mask);
  /* A late request to pause must not end goldbar while it writes the store. */
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (numbers[i] == SIGUSR1 || numbers[i] == SIGUSR2)
      signal (numbers[i], SIG_IGN);
    else if (old_actions[i].sa_handler != SIG_IGN)
      sigaction (numbers[i], &action, NULL);
  if (witness > 0 && kill (witness, SIGKILL) == 0)
    waitpid (witness, NULL, __WALL);
  if (witness_socket >= 0)
    close (witness_socket);
  witness = 0;
  witness_socket = -1;
}
