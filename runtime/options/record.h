// The runtime's own account of how each rank ended. `mpirun` with ULFM exits 0 whatever happened,
// so `resil run` judges a job by this file: one slot for each rank, at that rank's index.
#ifndef RESIL_RECORD_H
#define RESIL_RECORD_H

#define RECORD_VARIABLE "RESIL_RECORD"

// Each rank's undo log lies beside the record.
#define RECORD_UNDO_SUFFIX ".undo-%d"

enum record_state {
    RECORD_EMPTY = 0,     // the runtime never ran in this rank
    RECORD_STARTED = 'S', // still running, or killed
    RECORD_EXITED = 'E',  // left in good order, with `status`
    RECORD_CRASHED = 'C', // of the signal `status`
    RECORD_ABORTED = 'A', // ended the whole job with `status`, and said why
};

struct record_slot {
    unsigned char state;
    unsigned char status;
    unsigned char crash[6]; // tells the last crash of this rank from others
};

#endif
