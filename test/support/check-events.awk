# Checks an events file: each of `kills` ("RANK@ITERATION ...") happened, a new process resumed that
# rank from a checkpoint past the start, and all `ranks` finished, the survivors under their own pid.
# If `level` is set, each rank's last recovery was at that level; if it is local, all were.

function field(name,    text) {
    if (!match($0, "\"" name "\":\"?[^,}\"]*"))
        return ""
    text = substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 3)
    sub(/^"/, "", text)
    return text
}

function complain(message) {
    print "events: " message
    failed = 1
}

{
    event = field("event")
    rank = field("rank")
    pid = field("pid")
}

event == "start" && !(rank in holder) {
    holder[rank] = pid
}

event == "kill" {
    if (pid != holder[rank])
        complain("process " pid " was killed as rank " rank ", which it did not hold")
    killed[rank "@" field("iteration")]++
    dead[rank] = 1
}

event == "recovery" {
    last_level[rank] = field("level")
    if (level == "local" && field("level") != level)
        complain("rank " rank " was rolled back with all others")
    if (field("iteration") + 0 <= 0)
        complain("rank " rank " started over")
    if (field("role") == "replacement") {
        if (!dead[rank] || pid == holder[rank])
            complain("process " pid " replaced rank " rank ", which was alive")
        holder[rank] = pid
        dead[rank] = 0
    } else if (dead[rank] || pid != holder[rank]) {
        complain("survivor " rank " changed its pid from " holder[rank] " to " pid)
    }
}

event == "finish" {
    if (pid != holder[rank])
        complain("rank " rank " finished as process " pid ", not " holder[rank])
    finished[rank] = 1
}

END {
    for (i = split(kills, orders, " "); i > 0; i--)
        if (killed[orders[i]]-- <= 0)
            complain("the kill " orders[i] " did not happen")
    for (rank = 0; rank < ranks; rank++) {
        if (dead[rank])
            complain("rank " rank " was not replaced")
        if (level && level != "any" && last_level[rank] != level)
            complain("rank " rank " did not recover at the level " level)
        if (!finished[rank])
            complain("rank " rank " did not finish")
    }
    exit failed
}
