// How `resil` uses `resil-stager`.
#ifndef RESIL_STAGER_H
#define RESIL_STAGER_H

#define STAGER_PROGRAM "bin/resil-stager"

// The server of the launcher's host, which alone reads the shared files. It takes the options from
// their variables, and writes the job's ticket. Then each byte of input announces a new
// launch, and is answered with a byte. The end of the input ends all servers.
#define STAGER_SERVE "serve"
// Runs the program that follows, staged. The launcher starts this, and passes on the ticket.
#define STAGER_START "start"
#define TICKET_VARIABLE "RESIL_STAGE_TICKET"

#endif
