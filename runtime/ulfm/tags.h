// The messages between ranks and spares, on team.everyone.
#ifndef RESIL_ULFM_TAGS_H
#define RESIL_ULFM_TAGS_H

enum move_tag {
    TAG_CALL = 1, // rank 0 asks a spare whether it is well; or, with a size, has it prepare
    TAG_HEALTH,   // its answer
    TAG_PART,     // rank 0 tells it what to do
    TAG_CLONE,    // a rank's caches, to its successor
    TAG_READY,    // that has run set-up; and again, when it has the last copy
};

#endif
