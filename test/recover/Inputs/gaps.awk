# Fails if more than `most` iterations between `from` and `to` have passed without a checkpoint.
function reach(iteration) {
    if (iteration - from > most) {
        print "no checkpoint between iterations " from " and " iteration
        has_gap = 1
    }
    from = iteration
}

/"event":"checkpoint"/ && match($0, /"iteration":[0-9]+/) {
    iteration = substr($0, RSTART + 12, RLENGTH - 12) + 0
    if (iteration > from && iteration <= to)
        reach(iteration)
}

END {
    reach(to)
    exit has_gap
}
