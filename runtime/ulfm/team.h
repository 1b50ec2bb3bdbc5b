// The runtime's own communicators, and its use of ULFM. Functions that return bool give false when
// a process has died or a communicator is revoked; a repair must follow.
#ifndef RESIL_ULFM_TEAM_H
#define RESIL_ULFM_TEAM_H

#include "base/buffer.h"
#include "job/job.h"

#include <mpi.h>

struct team {
    MPI_Comm everyone; // ranks and spares
    MPI_Comm ranks;
    MPI_Comm meetings;     // for rounds.h
    MPI_Comm determinants; // for determinants.h; null unless the level may be local
};

extern struct team team;

bool team_tolerates_faults(void);
void team_start(void);
// These drop the communicators of the ranks, and make them anew.
void team_release(void);
bool team_split(void);
// Whether an MPI error comes from a death rather than from the program.
bool team_blames_failure(int error);

// Whether a rank has died, or some process has called team_revoke.
bool team_needs_repair(void);

// Set when MPI learns of a death or a revoke.
extern bool team_has_news;
// Takes the news, and returns whether it calls for a repair.
bool team_take_news(void);

// Lets MPI hear the news.
void team_progress(void);
// Returns true once that process of team.everyone has sent a message, and false if a repair is due.
bool team_sleep_until_called(int process, int tag, double nap_seconds);
void team_revoke(void);
// Drops the dead from team.everyone.
bool team_shrink(void);
// Gives all living processes the same answer.
bool team_agree(bool succeeded);

struct endpoint {
    MPI_Comm comm;
    int rank;
    int tag;
};

// Messages that are under way. It starts as zeros.
struct posted {
    struct buffer requests;
    bool has_failed;
};

// These take any size, which both sides must know, and send nothing for 0.
void team_post_send(struct posted *posted, const void *bytes, size_t size, struct endpoint to);
void team_post_receive(struct posted *posted, void *place, size_t size, struct endpoint from);
// Afterwards MPI touches none of the bytes, even if a process has died.
bool team_complete(struct posted *posted);

// Sends `out` to rank `to` and appends what rank `from` sends to `in`. Either may be MPI_PROC_NULL.
bool team_exchange(struct reader out, int to, struct buffer *in, int from);

// The same where both sides know the sizes. Nothing is sent for a size of 0.
bool team_exchange_bytes(const void *out, size_t out_size, int to, void *in, size_t in_size,
                         int from);

enum { NO_CLAIM = -1 };
// Finds the lowest rank among those with the least claim, or NO_RANK if none has one.
bool team_elect(int claim, int *elected);
// Gives all ranks the bytes of all, in the order of the ranks, up to 2 GB. `starts` may be null, or
// gets the offset of each rank's.
bool team_gather(struct reader own, struct buffer *all, int *starts);
// Gives all ranks the root's bytes, up to 2 GB.
bool team_broadcast(struct buffer *bytes, int root);

enum arrival { ARRIVED, LATE, FAILED };

// Waits for a request for up to `seconds`.
enum arrival team_await(MPI_Request *request, double seconds);
// A barrier of the ranks.
bool team_meet_at_leisure(void);

// How long to wait for ranks that may never come. It doubles each time that they do not.
double team_patience(void);
void team_lose_patience(void);

#endif
