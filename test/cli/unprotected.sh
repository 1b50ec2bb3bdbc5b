#!/usr/bin/env bash
# No job runs unprotected in silence.
# RUN: scenario --cc gcc %t %s

unset RESIL_QUIET
resilcc "$SOURCE_DIR/test/cli/Inputs/gaps.c" -o gaps
says() {
    for text; do grep -F -e "$text" messages; done
}

resil run -n 2 --spares 1 --every 1s ./gaps unmarked 33 2>late-messages &

resil run -n 2 ./gaps marked --spares 1 2>messages
says "--spares comes after the program's name" 'nothing protects this job' \
    '--spares was not applied' 'it had neither --spares nor --dir'
resil run -n 2 --quiet ./gaps marked 2>messages
says 'nothing protects this job'

resil run -n 2 --spares 1 --every 2 --kill 1@5 --kill-at 0@commit ./gaps unmarked 2>messages
says 'rank 0 never reached' 'it never reached a marked loop' '--kill 1@5 never fired' \
    '--kill-at never fired for process 0'

# A time of 0 is taken however it is written, as the refusal of the process shows.
for time in 0s 0.000000s; do
    not resil run -n 2 --kill-at "7@$time" ./gaps marked 2>messages
    says 'cannot kill process 7'
done

resil run -n 2 --spares 1 ./gaps marked 3 2>messages
says 'gaps.c:13: the marked loop held only' 'was protected for only' 'a checkpoint is due about every' \
    'which Resil chose'

resil run -n 2 --spares 1 --every 4 --kill 1@6 -- ./gaps marked --dir x 2>messages
says 'it had 1 recovery' 'the interval was 4 iterations'
not grep -e never -e 'not protected' -e 'comes after' -e only messages
not grep -v '^resil: ' messages

resil run -n 2 --spares 1 --every 20 --message-limit 1 --kill 1@6 ./gaps marked 2>messages
says 'all ranks go back to the checkpoint: ' --message-limit

not resil run -n 2 ./gaps crash 2>messages
says 'would repeat on any spare'
not grep -e 'run with --spares' messages

# Open MPI's remarks on a dead peer are dropped, and no others.
remarks='[host:12] Read -1, expected 8, errno = 3\n[host:12] Read -1, expected 8, errno = 1\n'
# shellcheck disable=SC2016 # for the inner shell
resil run -n 2 --spares 1 sh -c 'printf "$0" >&2; exec ./gaps marked' "$remarks" 2>messages
says 'errno = 1'
not grep 'errno = 3' messages

wait $!
grep 'no checkpoint after 30 s' late-messages
