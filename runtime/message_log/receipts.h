// What each survivor has received since the checkpoint, as told to the senders. Messages of one
// communicator, sender and tag match in order, so the Nth receipt there belongs to the Nth send.
#ifndef RESIL_MESSAGE_LOG_RECEIPTS_H
#define RESIL_MESSAGE_LOG_RECEIPTS_H

#include "base/report.h"
#include "message_log/message_log.h"

// All ranks take part; `goes_back` has a flag for each. On a survivor it decides what must be sent
// again, or sets `problem`. Returns false if a process has died.
bool receipts_exchange(const bool *goes_back, struct problem *problem);

// The rest is for a rank that has gone back.

enum delivery { UNDELIVERED, DELIVERED, DELIVERED_OTHERWISE };

// Takes the receipt of a send, if there is one, and compares the two.
enum delivery receipts_take(const struct request *send);
// Whether a survivor has received messages, or inputs of collectives, that have yet to be compared.
bool receipts_are_open(void);

// Survivors also know that the rank has received their synchronous sends, and joined collectives.
void receipts_note_receive(const struct logged_comm *logged, int peer, int tag);
void receipts_note_collective(const struct logged_comm *logged);
// Whether the rank has yet to come as far as some survivor has seen it.
bool receipts_are_ahead(void);

#endif
