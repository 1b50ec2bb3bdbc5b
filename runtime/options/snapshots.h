// How `resil verify` gets the state of each rank. A snapshot is a file with the iteration in 8
// bytes, and then a type map and an image, each after its length.
#ifndef RESIL_SNAPSHOTS_H
#define RESIL_SNAPSHOTS_H

// The directory. Each rank writes there at iteration 0 and whenever it leaves a loop. Its clocks
// then repeat from run to run, and its undo log keeps every note.
#define SNAPSHOTS_VARIABLE "RESIL_SNAPSHOTS"
// Further iterations, rising, with commas between.
#define SNAPSHOTS_AT_VARIABLE "RESIL_SNAPSHOTS_AT"
// From this iteration on, the job is asked to stop at a checkpoint.
#define STOP_AT_VARIABLE "RESIL_STOP_AT"

// Takes the directory, the rank, and the iteration or SNAPSHOT_AT_END.
#define SNAPSHOT_PATH_FORMAT "%s/%d@%lld"
enum { SNAPSHOT_AT_END = -1 };

#endif
