"""Shows the judge made-up runs."""

import unittest

from faults import Trial
from programs import SHARES_FILES, Program
from verdicts import Run, Verdict, judge, missed_marks

NO_SPARE = "rank 1 died near iteration 9 and no spare is left; run with --spares 3"
NO_COPY = "rank 1 died, and every copy of its state was lost with it; start the job again"
NO_PARITY = "rank 1 died, and its group has lost more ranks than parity can rebuild; start again"
IN_COMMIT = "the failure came while a checkpoint was being committed"
SHARED = "ranks 1 and 2 share a file that one has changed"


def event(name, rank=0, **members):
    return {"event": name, "rank": rank, **members}


def kill(rank, step="save"):
    return event("kill", rank, step=step)


def replaced(rank, level="global", iteration=7):
    return event("recovery", rank, role="replacement", level=level, iteration=iteration)


CHECKPOINT = event("checkpoint", iteration=7, transfer="wait")


def outcome(events, status=0, errors="", is_right=True, **changes):
    usual = {"program": Program(("a.c",)), "spares": 2, "spans_hosts": False, "recovery": "global"}
    trial = Trial(1, ranks=4, every="7", **usual | changes)
    return judge(trial, Run(status, errors, events, is_right)).outcome


def end(cause, *events, **changes):
    return outcome([*events, event("fatal", text=cause)], status=1, **changes)


def fall(cause, step="save", differs=False, **changes):
    reasons = [event("fallback", text=cause, differs=differs)] if cause else []
    return outcome([CHECKPOINT, kill(1, step), *reasons, replaced(1)], recovery="local", **changes)


class JudgeTest(unittest.TestCase):
    def test_result(self):
        self.assertEqual(outcome([CHECKPOINT, kill(0), replaced(0)]), "recovered")
        self.assertEqual(outcome([kill(0), replaced(0)], is_right=False), "WRONG")
        self.assertEqual(outcome([CHECKPOINT, kill(0), replaced(0, iteration=0)]), "WRONG")

    def test_up_to_one_death_must_recover(self):
        self.assertEqual(outcome([], status=1), "ENDED")
        self.assertEqual(outcome([kill(1, "time")], status=1, errors="resil: it died"), "ENDED")
        self.assertEqual(end(NO_SPARE, kill(1), spares=0), "ENDED")

    def test_time_limits_are_hangs(self):
        late = "MPI_Init has not returned after 10 s; raise --repair-limit"
        self.assertEqual(outcome([], status=None), "HANG")
        self.assertEqual(end(late, kill(1), kill(2)), "HANG")
        self.assertEqual(outcome([], status=1, errors=f"resil: {late}\nresil: ended"), "HANG")
        self.assertEqual(fall("the replay has stood still for 10 s"), "HANG")

    def test_spares(self):
        self.assertEqual(end(NO_SPARE, kill(1), kill(3), kill(-1)), "ended")
        self.assertEqual(end(NO_SPARE, event("switch"), kill(1), kill(3)), "ended")
        self.assertEqual(end(NO_SPARE, kill(1), kill(3)), "ENDED")

    def test_partners(self):
        self.assertEqual(end(NO_COPY, kill(1), kill(2)), "ended")
        self.assertEqual(end(NO_COPY, kill(1), kill(3)), "ENDED")
        self.assertEqual(end(NO_COPY, kill(1), kill(-1)), "ENDED")
        self.assertEqual(end(NO_COPY, kill(2), kill(3)), "ENDED")
        self.assertEqual(end(NO_COPY, kill(2), replaced(2), kill(1)), "ENDED")
        self.assertEqual(end("rank 1 died of something else", kill(1), kill(2)), "ENDED")

    def test_partners_are_on_other_hosts(self):
        starts = [event("start", rank, host=f"host{rank % 2}") for rank in range(4)]
        self.assertEqual(end(NO_COPY, *starts, kill(1), kill(0), spans_hosts=True), "ended")
        self.assertEqual(end(NO_COPY, *starts, kill(1), kill(3), spans_hosts=True), "ENDED")

    def test_parity(self):
        self.assertEqual(end(NO_PARITY, kill(1), kill(3), parity=(2, 1)), "ended")
        self.assertEqual(end(NO_PARITY, kill(1), kill(2), parity=(2, 1)), "ENDED")
        self.assertEqual(end(NO_PARITY, kill(1), kill(2), parity=(4, 2)), "ENDED")

    def test_falls_that_the_program_explains(self):
        sharing = Program(("a.c",), falls_back=SHARES_FILES)
        self.assertEqual(fall(SHARED, program=sharing), "recovered")
        self.assertEqual(fall(SHARED, program=sharing, differs=True), "NOT LOCAL")
        self.assertEqual(fall(SHARED), "NOT LOCAL")
        self.assertEqual(fall("", program=Program(("a.c",), is_logged=False)), "recovered")
        self.assertEqual(fall(""), "NOT LOCAL")

    def test_falls_that_the_moment_explains(self):
        self.assertEqual(outcome([kill(1), replaced(1)], recovery="local"), "recovered")
        self.assertEqual(fall(IN_COMMIT, "commit"), "recovered")
        self.assertEqual(fall(IN_COMMIT, "save"), "NOT LOCAL")
        self.assertEqual(fall("the failure came after MPI_Finalize", "finish"), "recovered")
        self.assertEqual(fall("the failure came after MPI_Finalize", "leave"), "NOT LOCAL")

    def test_falls_that_a_move_explains(self):
        moving = [kill(1), event("fallback", text="a rank was moving", differs=False), replaced(1)]
        long_ago = [event("switch"), event("move"), CHECKPOINT, CHECKPOINT]
        self.assertEqual(outcome([event("switch"), *moving], recovery="local"), "recovered")
        self.assertEqual(outcome([*long_ago, *moving], recovery="local"), "NOT LOCAL")

    def test_marks(self):
        one, several = Verdict(1, "recovered"), Verdict(2, "recovered")
        self.assertFalse(missed_marks([one] * 999))
        self.assertTrue(missed_marks([one] * 999 + [Verdict(1, "ENDED")]))
        self.assertFalse(missed_marks([several] * 80 + [Verdict(2, "ended")] * 20))
        self.assertTrue(missed_marks([several] * 60 + [Verdict(2, "ended")] * 40))
        local, fallen = one._replace(level="local"), one._replace(level="global: for a reason")
        self.assertFalse(missed_marks([local] * 40 + [fallen] * 60))
        self.assertTrue(missed_marks([local] * 10 + [fallen] * 90))


if __name__ == "__main__":
    unittest.main()
